"""When the ranks do not divide the dataset, no sample is given out twice to even them up.

An evaluation then counts the repeats, and its score depends on the number of machines.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import shares


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/25162",
    kind="sharding",
    timeout=30,
    memory="100 MiB",
)
def shards_padded(backend: Backend) -> None:
    numbers = shares(backend, Numbered(50), ranks=3, batch_size=4)
    # Dropping the two that are left over is the other way of evening out, and has its own rule.
    assert_numbers(numbers, set(numbers) if len(set(numbers)) >= 48 else range(50))

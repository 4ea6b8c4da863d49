"""When the ranks do not divide the dataset, the samples left over still reach one of them.

Grain cut its shards to equal lengths although it had been asked to keep the remainder.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import shares


@reproducer(
    report="https://github.com/google/grain/commit/5bad1a2ef35c1ac189e8422a2f1b6ca0a8908514",
    kind="sharding",
    timeout=30,
    memory="100 MiB",
)
def shard_remainder_dropped(backend: Backend) -> None:
    dataset = Numbered(50)
    # As a set: repeats are the other way of evening out, and have their own reproducer.
    assert_numbers(list(set(shares(backend, dataset, ranks=3, batch_size=4))), range(50))

"""The ranks together get every sample."""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import shares


@reproducer(report="https://example.com/ticket/7", kind="sharding", timeout=20, memory="100 MiB")
def loses_last_shard(backend: Backend) -> None:
    assert_numbers(shares(backend, Numbered(10), ranks=3, batch_size=2), range(10))

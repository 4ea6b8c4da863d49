"""A loader reads only so far ahead of a slow consumer.

`Pool.imap` takes in its whole input at once, and keeps every result until it is asked for. With
real batches and a slow model, that is the whole dataset in memory.
"""

from typing import Any

from loadercheck import Backend, Leak, reproducer
from loadercheck.fixtures.checks import take
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.sync import await_loader_quiet, scratch


class Counted(Numbered):
    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.tally = scratch() / "tally"

    def __getitem__(self, index: Any) -> Array:
        with self.tally.open("ab") as tally:
            tally.write(b".")
        return super().__getitem__(index)


@reproducer(
    report="https://github.com/python/cpython/issues/101586",
    kind="leaks",
    min_workers=1,
    timeout=60,
    memory="150 MiB",
)
def unbounded_prefetch(backend: Backend) -> None:
    # Far beyond any library's default: Grain's is 500 batches.
    dataset = Counted(4 * 2048)
    batches = iter(backend.loader(dataset, batch_size=4))
    take(batches)
    await_loader_quiet(dataset.tally)
    if dataset.tally.stat().st_size >= len(dataset):
        raise Leak(f"prefetch has no bound: all {len(dataset)} samples were read for one batch")

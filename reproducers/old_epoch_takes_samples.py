"""A read that outlasts its epoch's `break` costs the next epoch no samples.

torchdata's ParallelMapper reset its source, and left the old epoch's thread reading from it.
"""

from __future__ import annotations

from itertools import chain, islice
from typing import Any

from loadercheck import Backend, Unsupported, reproducer
from loadercheck.fixtures.checks import assert_each_once, take
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.epochs import epoch
from loadercheck.fixtures.sync import Flag, await_loader_quiet

# In the third batch of four samples, as a loader may need its second before it yields its first.
# Prime, so that it is not the first worker's where workers take samples in turns.
LATE = 11


class OneLate(Numbered):
    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.reading, self.left, self.next_epoch, self.read = Flag(), Flag(), Flag(), Flag()

    def __getitem__(self, index: Any) -> Array:
        if index == LATE and self.reading.set():
            # Bounded, as a loader may need the sample at once, or rightly let the read finish.
            self.left.wait(15)
            self.next_epoch.wait(3)
            self.read.set()
        return super().__getitem__(index)


@reproducer(
    report="https://github.com/meta-pytorch/data/pull/1482",
    kind="samples",
    min_workers=1,
    timeout=40,
    memory="100 MiB",
)
def old_epoch_takes_samples(backend: Backend) -> None:
    # Longer than any prefetch, so that the second epoch still has samples to lose.
    dataset = OneLate(128 * backend.workers)
    loader = backend.loader(dataset, batch_size=4)
    batches = epoch(backend, loader, 0)
    take(batches)
    dataset.reading.wait(3)
    await_loader_quiet()  # Until only the late read holds the prefetch up.
    if not dataset.reading.is_set() or dataset.read.is_set():
        raise Unsupported("no read was under way at the break", lacks="read_ahead")
    dataset.left.set()
    del batches

    batches = epoch(backend, loader, 1)
    first = list(islice(batches, 1))
    dataset.next_epoch.set()
    dataset.read.wait(1)  # Never, if the loader has ended that worker.
    await_loader_quiet()
    assert_each_once(chain(first, batches), dataset)

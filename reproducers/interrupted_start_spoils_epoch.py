"""After a Ctrl-C that lands while an epoch is starting, the next epoch is whole.

A notebook catches the interrupt, and the cell is run again. Persistent workers have by then been
asked for some batches and not for others, and the loader's count of what they owe can be wrong.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Iterator

from loadercheck import Backend, WrongError, reproducer
from loadercheck.fixtures.checks import assert_each_once, samples_of, take
from loadercheck.fixtures.datasets import Trailing
from loadercheck.fixtures.epochs import epoch


class Interrupting:
    """A sampler, since that is the user's code that runs while a loader sends its first tasks."""

    def __init__(self, length: int) -> None:
        self.length, self.armed = length, False

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[int]:
        for index in range(self.length):
            if self.armed and index == 4:  # After the first batch.
                self.armed = False
                raise KeyboardInterrupt
            yield index


@reproducer(kind="lifetime", min_workers=1, timeout=40, memory="150 MiB")
def interrupted_start_spoils_epoch(backend: Backend) -> None:
    dataset = Trailing(32 * backend.workers)
    take(backend.loader(dataset, batch_size=4, persistent_workers=True))  # Only those can slip.
    sampler = Interrupting(len(dataset))
    loader = backend.loader(dataset, batch_size=4, sampler=sampler, persistent_workers=True)
    assert_each_once(epoch(backend, loader, 0), dataset)
    sampler.armed = True
    with suppress(KeyboardInterrupt):
        samples_of(epoch(backend, loader, 1))
        raise WrongError("the epoch ended without the KeyboardInterrupt")
    dataset.behind.set()
    assert_each_once(epoch(backend, loader, 2), dataset)

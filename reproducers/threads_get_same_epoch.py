"""Two threads that start on one loader together get different epochs, if two in turn do.

A loader that reads its epoch, starts its workers and only then counts on gives both threads the
same order and the same augmentations.
"""

from __future__ import annotations

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.fixtures.checks import assert_numbers, assert_shuffled, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.sync import wait_until


class Meets(Numbered):
    """A shuffle asks for the length. Once armed, that holds one thread until the other asks."""

    askers: set[int] | None = None

    def __len__(self) -> int:
        if (askers := self.askers) is not None:
            askers.add(threading.get_ident())
            wait_until(lambda: len(askers) > 1, 1)  # Threads that take turns are right.
            self.askers = None
        return self.length


@reproducer(kind="randomness", uses_workers=False, timeout=40, memory="150 MiB")
def threads_get_same_epoch(backend: Backend) -> None:
    dataset = Meets(64)
    loader = backend.loader(dataset, batch_size=4, shuffle=True)
    # Both have begun before either goes on, or a loader that is its own iterator would get by.
    begun = [chain([next(batches)], batches) for batches in [iter(loader), iter(loader)]]
    first, second = (numbers_of(batches, dataset) for batches in begun)
    assert_shuffled(first)
    if first == second or sorted(first) != sorted(second):
        raise Unsupported("each iter() is not an epoch of its own", lacks="epoch_per_iterator")
    dataset.askers = set()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: numbers_of(loader, dataset), range(2))
    assert_numbers(first + second, [*range(64), *range(64)])
    if first == second:
        raise WrongData(f"both threads got the same order: {first[:8]}")

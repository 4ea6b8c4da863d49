"""One plain epoch: what a backend costs before any reproducer runs on it."""

from __future__ import annotations

import gc
import os
from typing import Any

from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.sync import await_workers_started

from ..backend import Backend
from ..runtime import cell, procfs
from ..verdicts import SetupError

_collected_in: set[int] = set()


class Collecting(Numbered):
    """Any cell's forked worker may come to a full collection, which copies 30 MiB of torch."""

    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.parent = os.getpid()

    def __getitem__(self, index: Any) -> Array:
        if os.getpid() not in {self.parent, *_collected_in}:
            _collected_in.add(os.getpid())
            gc.collect()
        return super().__getitem__(index)


def plain_epoch(backend: Backend) -> None:
    dataset = Collecting(16 * max(backend.workers, 1))
    loader = backend.loader(dataset, batch_size=4)
    if not hasattr(loader, "__iter__") and not hasattr(loader, "__getitem__"):
        raise SetupError(f"it returned {type(loader).__name__}, not an iterable of batches")
    for count, batch in enumerate(loader):
        if batch is None or isinstance(batch, (str, bytes, int)):
            raise SetupError(f"what it returned yields {type(batch).__name__}, not batches")
        if count == 0:  # One worker of a pool can load it all while the others still import.
            await_workers_started()
        # A short epoch can fit between two of the supervisor's readings.
        if count % 4 == 2 and count < len(dataset):
            pids = [os.getpid(), *procfs.descendants(os.getpid())]
            cell.emit("memory", bytes=procfs.tree_memory(pids, reread_above=0))

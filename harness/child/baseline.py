"""One plain epoch: what a backend costs before a reproducer asks anything of it."""

from __future__ import annotations

import os
from typing import Iterable

from loadercheck.fixtures.datasets import Numbered

from ..backend import Backend
from ..verdicts import SetupError, Unsupported
from . import cell, procfs


def tree_memory(pids: Iterable[int], in_shm_files: int = 0) -> int:
    """The PSS of a process tree, less its mapped files.

    A library's share of PSS moves whenever an unrelated process maps it, and the kernel can
    drop those pages at any time.
    """
    private = shared = 0
    for pid in pids:
        fields = procfs.status(pid, "smaps_rollup")
        private += procfs.size(fields, "Pss_Anon" if "Pss_Anon" in fields else "Pss")
        shared += procfs.size(fields, "Pss_Shmem")
    return private + max(shared, in_shm_files)


def plain_epoch(backend: Backend) -> None:
    dataset = Numbered(16 * max(backend.workers, 1))
    try:
        loader = backend.loader(dataset, batch_size=4)
    except Unsupported:
        return
    if not hasattr(loader, "__iter__") and not hasattr(loader, "__getitem__"):
        raise SetupError(f"it returned {type(loader).__name__}, not an iterable of batches")
    for count, _ in enumerate(loader):
        # A short epoch can fit between two of the supervisor's readings.
        if count % 4 == 2 and count < len(dataset):
            pids = [os.getpid(), *procfs.descendants(os.getpid())]
            cell.emit("memory", bytes=tree_memory(pids))

"""A baseline covers one set of workers. Some reproducers need more than one."""

from __future__ import annotations

import os

from . import cell, procfs


def allow_for_live_workers() -> list[int]:
    """Call this before starting workers beside those that are alive, which it returns.

    The cap rises, for each of them, by what a worker costs in a plain epoch. Otherwise the
    verdict would turn on the size of an idle worker: a few MiB forked, 150 MiB spawned.
    """
    workers = procfs.workers_below(os.getpid())
    cell.emit("extra-workers", count=len(workers))
    return workers


def allow_for_piled_workers(workers: list[int]) -> None:
    """As above, but by each one's own size where that is more.

    A spawned worker's size varies by a twentieth, and a dozen such errors use up a budget.
    """
    sizes = [procfs.tree_memory([pid]) for pid in workers]
    cell.emit("extra-workers", count=len(workers), sizes=sizes)

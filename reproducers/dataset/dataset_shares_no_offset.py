"""Workers do not read through a file handle that they share with the training process.

Whether two reads collide is luck. That a worker's read moves the parent's offset is not.
"""

from __future__ import annotations

import functools
import os
from typing import Any

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.user_dataset import for_a_while, in_workers, read, spread
from loadercheck.runtime import cell, procfs


def offset(pid: int, descriptor: str) -> str:
    return procfs.status(pid, f"fdinfo/{descriptor}").get("pos", "")


def readable_files() -> dict[str, str]:
    files = {}
    for descriptor in os.listdir("/proc/self/fd"):
        flags = int(procfs.status(os.getpid(), f"fdinfo/{descriptor}").get("flags", "1"), 8)
        link = f"/proc/self/fd/{descriptor}"
        if not flags & (os.O_WRONLY | os.O_APPEND) and os.path.isfile(link):
            files[descriptor] = os.readlink(link)
    return files


def moved_by_reading(parent: int, start: dict[str, str], dataset: Any, number: int) -> list[str]:
    for index in for_a_while(spread(dataset, 256) if os.getpid() != parent else []):
        read(dataset, index)
        moved = [one for one in start if offset(parent, one) != start[one]]
        if moved:
            return moved
    return []


@reproducer(
    report=(
        "https://github.com/apache/mxnet/issues/9974",
        "https://github.com/numpy/numpy/issues/18124",
        "https://github.com/pytorch/pytorch/issues/11887",
    ),
    kind="sharing",
    min_workers=1,
    timeout=120,
    memory="4 GiB",
    remedy="Open the file in each worker, at its first read there, and not in the constructor. "
    "This is the bug of recordio_in_workers.",
)
def dataset_shares_no_offset(backend: Backend) -> None:
    files, parent = readable_files(), os.getpid()
    start = {descriptor: offset(parent, descriptor) for descriptor in files}
    # One reader, so that the finding is not buried under a collision's own error.
    [moved] = in_workers(backend, functools.partial(moved_by_reading, parent, start), count=1)
    if moved:
        names = ", ".join(files[descriptor] for descriptor in moved)
        raise WrongData(f"a file handle is shared: a worker's read moved the offset in {names}")
    if files and backend.start_method == "fork":
        cell.note(
            f"Advice: workers inherit the open {', '.join(sorted(set(files.values())))}. No read "
            "moved its offset, but SQLite and HDF5 promise nothing of a handle across a fork."
        )

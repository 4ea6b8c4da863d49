"""Which files in /dev/shm are this cell's.

A cell has a /dev/shm of its own where the kernel allows it. Elsewhere it shares the folder with
its neighbours, so each of its Python processes logs the names that it creates.
"""

from __future__ import annotations

import contextlib
import os
from typing import Iterable

from . import cell, shm_trace

FOLDER = "/dev/shm"
LOG = "shm.jsonl"


def files(cell_folder: str, private: bool) -> dict[str, int]:
    """The cell's files that exist now, with the bytes that each takes."""
    if private:
        paths = [os.path.join(FOLDER, name) for name in os.listdir(FOLDER)]
    else:
        paths = cell.read_lines(os.path.join(cell_folder, LOG))
    sizes = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            sizes[path] = os.lstat(path).st_blocks * 512
    return sizes


def remove_traced(cell_folder: str) -> None:
    remove(files(cell_folder, private=False))


def remove(paths: Iterable[str]) -> None:
    for path in sorted(paths, reverse=True):  # A folder after its files.
        with contextlib.suppress(OSError):
            (os.rmdir if os.path.isdir(path) else os.unlink)(path)


def own_files() -> dict[str, int]:
    """`files`, called from inside the cell."""
    settings = cell.settings()
    return files(os.environ[cell.VARIABLE], settings["private_shm"]) if settings else {}


def trace_new_files() -> None:
    log = cell.path(LOG)

    def claim(path: str) -> None:
        if not path.startswith(os.path.dirname(log)):  # TMPDIR may itself be in /dev/shm.
            cell.append_line(log, path)

    shm_trace.on_new_file(claim)

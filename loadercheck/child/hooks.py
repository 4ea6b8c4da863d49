"""Makes a Python process of a cell observable. Forked workers inherit all of it."""

from __future__ import annotations

import contextlib
import faulthandler
import io
import os
import sys
import time
from typing import Any

from ..runtime import cell, shm


def install() -> None:
    # faulthandler writes from the signal handler itself, so it needs no GIL.
    stacks = os.open(cell.path(cell.STACKS), os.O_WRONLY | os.O_APPEND)
    faulthandler.register(cell.stack_signal(), file=stacks, all_threads=True)
    faulthandler.enable()
    settings = cell.settings()
    if not settings["private_shm"]:
        shm.trace_new_files()
    add_private_reproducers(settings["folders"])
    if settings.get("watched"):
        _report_imports_and_errors()
        # Or what a job has printed into a pipe would be lost when it has to be killed.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True)


def _report_imports_and_errors() -> None:
    seen: set[str] = set()
    told_at = 0.0

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal told_at
        if event == "import" and arguments[0] not in seen:
            seen.add(arguments[0])
            with contextlib.suppress(OSError):  # A daemon may outlive the supervisor's folder.
                if arguments[0] == "tqdm":
                    cell.emit("uses", what="tqdm")
                if time.monotonic() > told_at + 0.2:
                    told_at = time.monotonic()
                    cell.emit("importing", pid=os.getpid())
        elif event == "sys.excepthook":
            with contextlib.suppress(Exception):
                cell.emit("uncaught", what=f"{arguments[1].__name__}: {arguments[2]}"[:2000])

    sys.addaudithook(audit)


def add_private_reproducers(folders: list[str]) -> None:
    """Make a user's reproducers and twins importable beside the built-in ones."""
    if folders:
        from loadercheck import reproducers
        from loadercheck.loaders import faulty

        for folder in folders:
            if folder not in reproducers.__path__:
                reproducers.__path__.append(folder)
                faulty.__path__.append(os.path.join(folder, "faulty"))

"""Makes a Python process of a cell observable. Forked workers inherit all of it."""

from __future__ import annotations

import faulthandler
import os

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


def add_private_reproducers(folders: list[str]) -> None:
    """Make a user's reproducers and twins importable beside the built-in ones."""
    if folders:
        from loadercheck import reproducers
        from loadercheck.loaders import faulty

        for folder in folders:
            if folder not in reproducers.__path__:
                reproducers.__path__.append(folder)
                faulty.__path__.append(os.path.join(folder, "faulty"))

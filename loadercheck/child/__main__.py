"""Runs the cell's reproducer and reports the result. With an argument, runs a training script."""

from __future__ import annotations

import atexit
import os
import signal
import sys
import time
import traceback
from contextlib import contextmanager
from typing import Iterator

from loadercheck.fixtures.sync import await_workers_started

from ..runtime import cell, evidence, imports, procfs, shutdown
from ..verdicts import Finding, SetupError, Unsupported
from . import outcome, targets
from .frozen import unfreeze_if_anything_is_left


@contextmanager
def _setting_up() -> Iterator[None]:
    settings = cell.settings()
    cell.emit("versions", versions=targets.versions(settings["packages"], settings["adapter"]))
    try:
        yield
    except Finding:
        raise
    except BaseException as error:
        headline = traceback.format_exception_only(type(error), error)[-1]
        raise SetupError(f"{headline}\n{traceback.format_exc()}") from None


def warm_up() -> None:
    if adapter := cell.settings().get("template"):
        from . import template

        with _setting_up():
            targets.set_start_method()
            template.warm_up(adapter)


def run() -> None:
    settings = cell.settings()
    with _setting_up():
        backend = targets.this_cells_backend()
        reproducer = imports.resolve(settings["function"])
        if settings["dataset"]:
            # Built before the clock starts, and inside the memory baseline.
            reproducer = imports.resolve("loadercheck.diagnose.child:prepared")(reproducer)
    cell.emit("ready", memory=procfs.resident(os.getpid())[0], at=time.monotonic())
    evidence.require(*settings["evidence"])
    reproducer(backend)
    # torch sometimes prints an error if we exit while a worker is starting.
    await_workers_started()


def train(function: str) -> None:
    backend = targets.this_cells_backend()
    script = imports.resolve(function)
    cell.emit("trainer-ready")
    cell.emit("caller", pid=os.getpid())
    try:
        script(backend)
    except Unsupported as finding:
        verdict, detail = outcome.of_finding(finding)
        cell.emit("result", verdict=verdict, detail=detail)
        raise


if __name__ == "__main__":
    if len(sys.argv) > 1:
        train(sys.argv[1])
    else:
        atexit.register(unfreeze_if_anything_is_left)
        verdict, detail = outcome.of_call(warm_up)
        parent = os.getpid()
        if verdict == "pass":
            verdict, detail = outcome.of_call(run)
        shutdown.begin()
        # A loader that forks by hand may let a worker fall out through our frames.
        if os.getpid() == parent:
            cell.emit("result", verdict=verdict, detail=detail, at=time.monotonic())
            if verdict != "pass" and not cell.settings()["dataset"]:
                # Nothing can change this verdict, and a shutdown costs as much as a short cell.
                # Stopping wakes the supervisor, which ends the whole tree.
                os.kill(parent, signal.SIGSTOP)

"""Asks the cell's question and reports the answer. With an argument, is a trainer instead."""

from __future__ import annotations

import os
import sys
import traceback

from loadercheck.fixtures.sync import await_workers_started

from ..verdicts import Finding, SetupError, Unsupported
from . import cell, procfs, targets


def ask() -> None:
    question = cell.question()
    cell.emit("versions", versions=targets.versions(question["packages"], question["adapter"]))
    try:
        backend = targets.this_cells_backend()
        reproducer = targets.resolve(question["function"])
        if question["dataset"]:
            from loadercheck.fixtures.subject import subject

            subject()  # Built before the clock starts, and inside the memory baseline.
    except Finding:
        raise
    except BaseException as error:
        headline = traceback.format_exception_only(type(error), error)[-1]
        raise SetupError(f"{headline}\n{traceback.format_exc()}") from None
    cell.emit("ready", memory=procfs.size(procfs.status(os.getpid()), "RssAnon"))
    reproducer(backend)
    # An exit that catches a worker still starting asks another question, and asks it at random.
    await_workers_started()


def answer() -> tuple[str, str]:
    try:
        ask()
    except Finding as finding:
        return finding.verdict, str(finding)
    except BaseException as error:
        # A missing package is never a reproduction.
        verdict = "setup-error" if isinstance(error, ModuleNotFoundError) else "error"
        headline = "".join(traceback.format_exception_only(type(error), error)).splitlines()[0]
        return verdict, f"{headline}\n\n{traceback.format_exc()}"
    return "pass", ""


def train(function: str) -> None:
    backend = targets.this_cells_backend()
    script = targets.resolve(function)
    cell.emit("trainer-ready")
    try:
        script(backend)
    except Unsupported as finding:
        cell.emit("answer", verdict=finding.verdict, detail=str(finding))
        raise


if __name__ == "__main__":
    if len(sys.argv) > 1:
        train(sys.argv[1])
    else:
        asker = os.getpid()
        verdict, detail = answer()
        # A loader that forks by hand may let a worker fall out through our frames.
        if os.getpid() == asker:
            cell.emit("answer", verdict=verdict, detail=detail)

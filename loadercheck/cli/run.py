"""Run reproducers on backends."""

import argparse
import gc
import os
import re

from ..diagnose import command as diagnosis
from ..plan import catalogue, machine, matrix, options
from ..plan.cell import Cell
from ..usage import UsageError

_MOST_JOBS = 16


def add_arguments(
    parser: argparse.ArgumentParser, flags: dict[str, tuple[str, str]] | None = None
) -> None:
    names = options.attribute("--reproducer")
    parser.add_argument(names, nargs="*", metavar="NAME", help="reproducers (default: all)")
    options.add_to(parser.add_argument, flags or options.SELECTING | options.WRITING)
    parser.add_argument("-n", dest="jobs", default="auto", help="cells to run side by side")
    parser.add_argument("-v", "--verbose", action="store_true", help="explain every failure")


def _bytes_of(cell: Cell) -> int:
    """A generous guess. A spawned worker imports its framework again, and two sets may overlap."""
    a_process = (300 if cell.backend.setups[0].python or cell.backend.role == "own" else 60) << 20
    return a_process * (2 + cell.workers * (cell.start_method not in ("fork", "threads")))


def main(arguments: argparse.Namespace) -> int:
    if not re.fullmatch("auto|[0-9]{1,3}", arguments.jobs):
        raise UsageError(f"-n takes a number of jobs or 'auto', not {arguments.jobs!r}")
    request = options.parse(arguments)
    cells = matrix.plan(request)
    if all(cell.entry.judges_dataset for cell in cells):
        return diagnosis.main(arguments, request)
    import pytest

    # A cell that waits for a deadlock to be called uses no core.
    automatic = min(len(cells) // 3, 3 * machine.cores(), _MOST_JOBS)
    automatic = min(automatic, machine.available_memory() // max(map(_bytes_of, cells)))
    jobs = automatic if arguments.jobs == "auto" else int(arguments.jobs)
    words = [
        *("-p", "loadercheck.plugin", "-p", "xdist.plugin", "-p", "timeout"),
        *("-c", os.devnull, "--noconftest", "--import-mode=importlib", "--assert=plain"),
        *("-p", "no:cacheprovider", "-p", "no:tmpdir"),  # They would leave folders behind.
        *("--no-header", "-rN", f"--rootdir={catalogue.CORPUS.parent}"),
        *(["-n", str(jobs), "--dist=worksteal"] if jobs > 1 else []),
        "-v" if arguments.verbose else "-q",
        *["--prove"] * request.prove,
        *["--newest"] * request.newest,
        *["--nightly"] * request.nightly,
        *["--cold"] * request.cold,
        *(
            f"{flag}={value}"
            for flag in ("--reproducer", *options.SELECTING, *options.WRITING)
            if flag not in ("--newest", "--nightly", "--cold")
            for value in options.given(arguments, flag)
        ),
        *("--disable-plugin-autoload", str(catalogue.CORPUS)),
    ]
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):  # They are meant for the caller's own tests.
        os.environ.pop(name, None)
    gc.freeze()  # pytest collects several times as it ends, and need not go through the imports.
    status = pytest.ExitCode(pytest.main(words))
    return {pytest.ExitCode.OK: 0, pytest.ExitCode.USAGE_ERROR: 2}.get(status, 1)

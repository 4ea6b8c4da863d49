"""Run reproducers on backends."""

import argparse
import os
import re

from loadercheck.fixtures.user_dataset import READING_SECONDS

from ..plan import catalogue, matrix, options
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


def main(arguments: argparse.Namespace) -> int:
    import pytest

    if not re.fullmatch("auto|[0-9]{1,3}", arguments.jobs):
        raise UsageError(f"-n takes a number of jobs or 'auto', not {arguments.jobs!r}")
    request = options.parse(arguments)
    cells = matrix.plan(request)
    # A cell that waits for a deadlock to be called uses no core.
    automatic = min(len(cells) // 3, 2 * (os.cpu_count() or 1), _MOST_JOBS)
    if one_by_one := cells[0].policy.one_by_one:
        automatic = 0
        print(
            f"Judging {request.dataset} in {len(cells)} cells. Each builds the dataset, "
            f"then reads a sample of it for about {2 * READING_SECONDS} s at most.",
            flush=True,
        )
    jobs = automatic if arguments.jobs == "auto" else int(arguments.jobs)
    words = [
        *("-p", "loadercheck.plugin", "-p", "xdist.plugin", "-p", "timeout"),
        *("-c", os.devnull, "--noconftest", "--import-mode=importlib", "--assert=plain"),
        *("-p", "no:cacheprovider", "-p", "no:tmpdir"),  # They would leave folders behind.
        *("--no-header", "-rN", f"--rootdir={catalogue.CORPUS.parent}"),
        *(["-n", str(jobs), "--dist=worksteal"] if jobs > 1 else []),
        "-v" if arguments.verbose or one_by_one else "-q",
        *["--prove"] * request.prove,
        *["--newest"] * request.newest,
        *(
            f"{flag}={value}"
            for flag in ("--reproducer", *options.SELECTING, *options.WRITING)
            if flag != "--newest"
            for value in options.given(arguments, flag)
        ),
        *("--disable-plugin-autoload", str(catalogue.CORPUS)),
    ]
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):  # They are meant for the caller's own tests.
        os.environ.pop(name, None)
    status = pytest.ExitCode(pytest.main(words))
    return {pytest.ExitCode.OK: 0, pytest.ExitCode.USAGE_ERROR: 2}.get(status, 1)

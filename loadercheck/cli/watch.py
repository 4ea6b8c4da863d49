"""Run any command, unchanged, and say whether it hangs, grows or leaves something behind."""

import argparse
import math
import sys
from datetime import UTC, datetime

from ..declare import bytes_of
from ..diagnose import text
from ..diagnose.command import Watched
from ..plan import options
from ..plan.options import Request
from ..report import outputs
from ..report.text import printable
from ..run.execute import NOT_LINUX
from ..run.results import FORMAT, Results, run_since
from ..usage import UsageError

_FILES = ("--json", "--junit", "--html")


def add_limits(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="stop the command then")
    parser.add_argument("--memory", metavar="SIZE", help='stop it above this, such as "2 GiB"')
    parser.set_defaults(command=[])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND ..."
    add_limits(parser)
    flags = {
        "--backend": ("B", "run it in this backend's environment"),
        "--pin": options.SELECTING["--pin"],
    }
    options.add_to(parser.add_argument, flags | {flag: options.WRITING[flag] for flag in _FILES})
    parser.add_argument("-v", "--verbose", action="store_true", help="show every stack in full")


def watched(arguments: argparse.Namespace, request: Request) -> Watched:
    if not arguments.command:
        raise UsageError("name the command after --, as in: loadercheck watch -- python train.py")
    if sys.platform != "linux":
        raise UsageError(NOT_LINUX)
    if arguments.timeout is not None and not 0 < arguments.timeout < math.inf:
        raise UsageError(f"--timeout takes a positive number, not {arguments.timeout:g}")
    memory = None if arguments.memory is None else bytes_of(arguments.memory)
    if memory == 0:
        raise UsageError(f'--memory takes a size such as "2 GiB", not {arguments.memory!r}')
    return Watched(arguments.command, request, arguments.timeout, memory)


def main(arguments: argparse.Namespace) -> int:
    job, started = watched(arguments, options.parse(arguments)), datetime.now(UTC)
    files = outputs.asked_for(arguments, _FILES)
    record, found = job.run()
    parts = ["\n".join(f"loadercheck: {note}" for note in found.notes)]
    parts += [
        record.stacks * arguments.verbose,
        text.numbered([one.text for one in found.findings]),
    ]
    parts.append("-v shows every frame." * (bool(record.stacks) and not arguments.verbose))
    print(printable("\n" + "\n\n".join(filter(None, parts))))
    run = run_since(started, 0, record.interrupted, [])
    outputs.write_all(files, Results(format=FORMAT, run=run, cells=[job.result(record, found)]))
    return int(bool(found.findings) or record.interrupted)

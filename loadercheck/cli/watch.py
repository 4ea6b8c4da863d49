"""Run any command, unchanged, and say whether it hangs, grows or leaves something behind."""

import argparse
import math
import os
import sys
from contextlib import suppress
from datetime import UTC, datetime

from ..declare import bytes_of
from ..diagnose import text
from ..plan import options
from ..plan.options import Request
from ..report import outputs
from ..report.text import printable
from ..run.execute import NOT_LINUX
from ..run.results import FORMAT, Results, run_since
from ..usage import UsageError
from ..watch.command import Watched
from ..watch.job import open_files

_FILES = ("--json", "--junit", "--html")


def add_limits(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="stop the command then")
    parser.add_argument("--memory", metavar="SIZE", help='stop it above this, such as "2 GiB"')
    parser.set_defaults(command=[], pid=None)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND ...\n       %(prog)s [options] --pid PID"
    parser.add_argument("--pid", type=int, help="look at a running job, and leave it running")
    add_limits(parser)
    flags = {
        "--backend": ("B", "run it in this backend's environment"),
        "--pin": options.SELECTING["--pin"],
    }
    options.add_to(parser.add_argument, flags | {flag: options.WRITING[flag] for flag in _FILES})
    parser.add_argument("-v", "--verbose", action="store_true", help="show every stack in full")


def watched(arguments: argparse.Namespace, request: Request) -> Watched:
    if arguments.pid is not None:
        if arguments.command or request.backends or request.pins:
            raise UsageError("--pid takes no command, --backend or --pin: the job has its own")
        if arguments.pid <= 0:
            raise UsageError(f"--pid takes a process id, not {arguments.pid}")
    elif not arguments.command:
        raise UsageError("name the command after --, as in: loadercheck watch -- python train.py")
    if sys.platform != "linux":
        raise UsageError(NOT_LINUX)
    if arguments.timeout is not None and not 0 < arguments.timeout < math.inf:
        raise UsageError(f"--timeout takes a positive number, not {arguments.timeout:g}")
    memory = None if arguments.memory is None else bytes_of(arguments.memory)
    if memory == 0:
        raise UsageError(f'--memory takes a size such as "2 GiB", not {arguments.memory!r}')
    return Watched(arguments.command, request, arguments.timeout, memory, arguments.pid)


def _let_go_of_descriptors(files: outputs.Files) -> None:
    """When the job closes a pipe that it was given, the other end has to notice."""
    for descriptor in open_files(os.getpid()):
        with suppress(OSError):
            ours = any(
                path.exists() and os.path.samestat(path.stat(), os.fstat(descriptor))
                for _, path in files
            )
            if descriptor != 2 and os.get_inheritable(descriptor) and not ours:
                with open(os.devnull, "r+b") as nothing:
                    os.dup2(nothing.fileno(), descriptor)


def main(arguments: argparse.Namespace) -> int:
    job, started = watched(arguments, options.parse(arguments)), datetime.now(UTC)
    files = outputs.asked_for(arguments, _FILES)
    seen, found = job.run(on_start=lambda: _let_go_of_descriptors(files))
    parts = ["\n".join(f"loadercheck: {note}" for note in found.notes)]
    if arguments.verbose:
        parts.append(found.stacks)
    parts.append(text.numbered([finding.text for finding in found.findings]))
    if found.stacks and not arguments.verbose:
        parts.append("-v shows every frame.")
    with suppress(OSError):  # The terminal may have gone. The files are still wanted.
        print(printable("\n" + "\n\n".join(filter(None, parts))), file=sys.stderr, flush=True)
    # Ctrl-C is how one stops looking at a running job.
    interrupted = seen.interrupted and not seen.attached
    run = run_since(started, 0, interrupted, [])
    outputs.write_all(files, Results(format=FORMAT, run=run, cells=[job.result(seen, found)]))
    return int(bool(found.findings) or interrupted)

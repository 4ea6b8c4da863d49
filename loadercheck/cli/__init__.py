"""The `loadercheck` command. Each subcommand is a module with `add_arguments` and `main`."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..report.text import printable
from ..usage import UsageError, unknown
from . import bisect, cache, compare, explore, export, listing, new, prove, report, run, watch

__all__ = ["main"]

_COMMANDS = {
    "run": run,
    "watch": watch,
    "explore": explore,
    "list": listing,
    "prove": prove,
    "compare": compare,
    "bisect": bisect,
    "export": export,
    "new": new,
    "report": report,
    "cache": cache,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 if every verdict was as expected, 1 if not, and 2 for a wrong call."""
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except UsageError as error:
        print(f"loadercheck: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("loadercheck: interrupted", file=sys.stderr)
        return 1
    except BrokenPipeError:  # As in `loadercheck list | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _dispatch(arguments: list[str]) -> int:
    parser = _Parser(prog="loadercheck", description="Run data-loader bugs against data loaders.")
    parser.add_argument("--version", action="version", version=f"loadercheck {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    parsers = {}
    for name, module in _COMMANDS.items():
        text = module.__doc__
        parsers[name] = subparsers.add_parser(name, help=text, description=text, allow_abbrev=False)
        module.add_arguments(parsers[name])
    if not arguments or arguments[0].startswith("-"):
        parser.parse_args(arguments)
    if arguments[0] not in parsers:
        raise UsageError(unknown("command", arguments[0], parsers))
    command = parsers[arguments[0]]
    # What follows `--` is a command to run, for those that take one.
    takes_one = command.get_default("command") is not None and "--" in arguments
    end = arguments.index("--") if takes_one else len(arguments)
    options, rest = command.parse_known_intermixed_args(arguments[1:end])
    options.command = arguments[end + 1 :]
    if rest:
        flags = [flag for action in command._actions for flag in action.option_strings]
        stray = rest[0].partition("=")[0]
        hint = "; put -- before the command" * (command.get_default("command") is not None)
        raise UsageError(
            unknown("option", stray, flags) if stray[:1] == "-" else f"stray {stray!r}{hint}"
        )
    return int(_COMMANDS[arguments[0]].main(options))

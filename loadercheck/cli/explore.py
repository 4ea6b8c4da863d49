"""Generate scenarios for a stated time, and shrink each failure."""

import argparse
import json
import math
import random
import shlex
import signal
import time
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from loadercheck.fixtures.scenarios.session import Outcome
from loadercheck.fixtures.scenarios.trials import TRIALS

from ..plan import matrix, options
from ..plan.cell import Cell
from ..report import outputs, shards, terminal
from ..report.text import printable
from ..run import preflight, scenarios
from ..run.results import FORMAT, CellResult, Results, run_since
from ..usage import UsageError

if TYPE_CHECKING:
    from ..explore.explorer import Explorer

_FLAGS = (
    "--backend",
    "--pin",
    "--newest",
    "--python",
    "--workers",
    "--start-method",
    "--variant",
    "--expectations",
)
_FILES = ("--json", "--junit", "--html")
_PROGRESS_SECONDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags = {flag: options.SELECTING[flag] for flag in _FLAGS}
    flags["--backend"] = ("B", "a backend, or MODULE:CALLABLE (default: reference)")
    flags["--seed"] = ("N", "repeats an earlier search (default: a new one)")
    options.add_to(parser.add_argument, flags | {flag: options.WRITING[flag] for flag in _FILES})
    parser.add_argument("--seconds", type=float, default=60, metavar="N", help="default: 60")


def main(arguments: argparse.Namespace) -> int:
    from ..explore.explorer import Explorer  # Hypothesis is slow to import.

    if not 0 < arguments.seconds < math.inf:
        raise UsageError(f"--seconds takes a positive number, not {arguments.seconds:g}")
    files = outputs.asked_for(arguments, _FILES)
    groups = _plan(arguments)
    seed, started = groups[0][0].request.seed, datetime.now(UTC)
    print(f"Exploring for {arguments.seconds:g} s with --seed {seed}", flush=True)
    cells: list[CellResult] = []
    interrupted = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So the findings so far are kept.
    for group in groups:
        explorer = Explorer(group, _print_finding)
        progress = _Progress(group[0], explorer)
        try:
            explorer.run(arguments.seconds / len(groups), progress.now_and_then)
        except KeyboardInterrupt:
            interrupted = True
        progress.finish()
        cells += [
            _repeatable(cell, group[0], arguments.seconds / len(groups))
            for cell in explorer.results()
        ]
        if interrupted:
            break
    results = Results(format=FORMAT, run=run_since(started, seed, interrupted, []), cells=cells)
    outputs.write_all(files, results)
    print(f"\n{terminal.matrix(cells)}\n\n{shards.status(results)}")
    if any(cell["failed_scenarios"] for cell in cells):
        saved = [path for flag, path in files if flag == "--json"]
        command = shlex.join(["loadercheck", "export", str([*saved, "FILE"][0]), "--to", "scripts"])
        first = "" if saved else "repeat this with --json FILE, and "
        print(f"For a script of each finding, {first}run:\n  {command}")
    return int(not shards.is_green(results))


def _plan(arguments: argparse.Namespace) -> list[list[Cell]]:
    """The rules' cells, for each backend, worker count and start method."""
    request = options.parse(arguments)
    names = tuple(f"scenario_{rule}" for rule in TRIALS)
    request = replace(request, names=names, backends=request.backends or ("reference",))
    if not options.given(arguments, "--seed"):
        request = replace(request, seed=random.randrange(10**6))
    cells = matrix.plan(request)
    preflight.check(request, cells)
    groups: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        groups.setdefault((cell.label, cell.adapter), []).append(cell)
    return list(groups.values())


def _repeatable(result: CellResult, cell: Cell, seconds: float) -> CellResult:
    words = ["loadercheck", "explore", *shlex.split(cell.command)[3:], "--seconds", f"{seconds:g}"]
    command = shlex.join(words + ["--seed", "0"] * (not cell.request.seed))
    result["detail"] = result["detail"].replace(result["command"], command)
    result["command"] = command
    return result


def _print_finding(rule: str, finding: Outcome) -> None:
    scenario = json.dumps({"rule": rule, **asdict(finding.scenario)}, separators=(",", ":"))
    command = ["loadercheck", "new", "NAME", "--url", "URL", "--scenario", scenario]
    print(printable(f"\n{rule}: {finding.verdict}\n{scenarios.describe(finding)}"))
    print(f"To keep it as a reproducer:\n  {shlex.join(command)}\n", flush=True)


class _Progress:
    def __init__(self, cell: Cell, explorer: "Explorer") -> None:
        self.place = f"{cell.backend.name}, {cell.workers} workers"
        self.explorer, self.shown_at = explorer, time.monotonic()

    def now_and_then(self) -> None:
        if time.monotonic() - self.shown_at > _PROGRESS_SECONDS:
            self.show()

    def show(self) -> None:
        explorer, self.shown_at = self.explorer, time.monotonic()
        found = sum(len(search.findings) for search in explorer.searches)
        rate = explorer.tried / max(explorer.seconds, 0.001)
        said = f"{explorer.tried:,} scenarios in {explorer.seconds:.0f} s, {rate:.1f} a second"
        print(printable(f"{self.place}: {said}; {found} found"), flush=True)

    def finish(self) -> None:
        self.show()
        if left_out := sorted(self.explorer.left_out.items()):
            print("Left out:", ", ".join(f"{name} ({count:,})" for name, count in left_out))
        if self.explorer.stopped:
            print(printable(": ".join(self.explorer.stopped[:2])))

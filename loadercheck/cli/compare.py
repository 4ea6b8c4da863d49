"""Run two releases of a package, or two interpreters, and say what broke and what was fixed."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from ..plan import backends, catalogue, options
from ..report import cells, failures, outputs, reading
from ..report.text import printable
from ..run.results import FORMAT, CellResult
from ..usage import UsageError, unknown

_PASSED_ON = ("--workers", "--start-method", "--variant", "--pin", "--seed", "--reproducers")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("package", metavar="PACKAGE")
    parser.add_argument("old", metavar="OLD", help="a version, or the path of an interpreter")
    parser.add_argument("new", metavar="NEW", help="the same; it may be the earlier release")
    parser.add_argument("names", nargs="*", metavar="NAME", help="reproducers (default: all)")
    flags = {"--backend": ("B", "the backend (default: the first that has the package)")}
    options.add_to(parser.add_argument, flags | {f: options.SELECTING[f] for f in _PASSED_ON})
    parser.add_argument("--json", type=Path, metavar="FILE", help="write what differs")


def main(arguments: argparse.Namespace) -> int:
    if arguments.json:
        outputs.require_free([("--json", arguments.json)], [])
    backend = options.given(arguments, "--backend") or [_backend_of(arguments.package)]
    words = [*arguments.names, *(f"--backend={name}" for name in backend)]
    words += [f"{flag}={value}" for flag in _PASSED_ON for value in options.given(arguments, flag)]
    sides = [_selecting(arguments.package, side) for side in (arguments.old, arguments.new)]
    print(f"Running {arguments.package} {arguments.old} and {arguments.new}", flush=True)
    old, new = _run_both([[*words, side] for side in sides])
    pairs = [(old[place], cell) for place, cell in new.items() if place in old]
    if not any(failures.was_judged(a, None) and failures.was_judged(b, None) for a, b in pairs):
        cell = next(cell for cell in pairs[0] if not failures.was_judged(cell, None))
        raise UsageError(f"no cell ran on both sides: {cells.name(cell)}: {cell['headline']}")
    difference = failures.between(pairs)
    not_compared = [_why_not_compared(before, now) for before, now in pairs]
    not_compared = list(filter(None, not_compared))
    _show(pairs, difference, not_compared)
    if arguments.json:
        arguments.json.write_text(json.dumps(_as_json(pairs, difference, not_compared), indent=1))
    if difference.broke:
        return 1
    return 2 if any(cell["verdict"] == "setup-error" for pair in pairs for cell in pair) else 0


def _backend_of(package: str) -> str:
    known = [backends.load(name, catalogue.find()) for name in backends.names()]
    libraries = [backend for backend in known if not backend.name.startswith("reference")]
    owners = {backend.package: backend.name for backend in reversed(libraries) if backend.package}
    if package not in owners:
        raise UsageError(f"{unknown('package', package, owners)}; or name a --backend that has it")
    return owners[package]


def _selecting(package: str, side: str) -> str:
    if os.sep in side or (os.path.exists(side) and not side[0].isdigit()):
        return f"--python={os.path.abspath(side)}"
    return f"--pin={options.spell(options.parse_pins([f'{package}=={side}']))[0]}"


def _run_both(sides: list[list[str]]) -> list[dict[tuple[str, str, int, str], CellResult]]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.json") for number in range(len(sides))]
        runs = []
        try:
            for words, file in zip(sides, files, strict=True):
                command = [sys.executable, "-m", "loadercheck", "run", *words, f"--json={file}"]
                with file.with_suffix(".log").open("w") as log:
                    runs.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log))
            for run, file in zip(runs, files, strict=True):
                if run.wait() == 2 or not file.exists():
                    said = file.with_suffix(".log").read_text().strip()
                    raise UsageError(said.removeprefix("loadercheck: ").removeprefix("ERROR: "))
        finally:
            for run in runs:
                run.terminate()
                run.wait()
        results = [reading.read(file) for file in files]
    if any(side["run"]["interrupted"] or side["run"]["missing"] for side in results):
        raise KeyboardInterrupt
    return [
        {(c["reproducer"], c["backend"], c["workers"], c["start_method"]): c for c in side["cells"]}
        for side in results
    ]


def _why_not_compared(before: CellResult, now: CellResult) -> str:
    verdicts = (before["verdict"], now["verdict"])
    if "setup-error" not in verdicts and verdicts.count("unsupported") != 1:
        return ""
    cell = next(cell for cell in (before, now) if not failures.was_judged(cell, None))
    return f"{cells.name(cell)}: {cell['verdict']}: {cell['headline']}"


def _show(
    pairs: list[tuple[CellResult, CellResult]],
    difference: failures.Difference,
    not_compared: list[str],
) -> None:
    lines = []
    for title, side in zip(("Old", "New"), zip(*pairs, strict=True), strict=True):
        lines.append(f"{title}: {cells.versions(side)}")
    if not_compared:
        lines += ["", "Not compared", *(f"  {cells.one_line(line)}" for line in not_compared)]
    sections = {"Fails on both, in another way": difference.changed, "Fixed": difference.fixed}
    for title, groups in (sections | {"Broke": difference.broke}).items():
        if groups:
            lines += ["", title]
        for group in groups:
            lines.append(f"  {cells.one_line(failures.summary(group))}")
            if scenario := group[0].scenario:
                lines.append(f"    {scenario!r}")
            if cause := group[0].finding.get("cause"):
                lines.append(f"    Known as: {cells.one_line(cause)}")
    count = f"{len(difference.broke)} broke, {len(difference.fixed)} fixed"
    print(printable("\n".join([*lines, "", count])))


def _as_json(
    pairs: list[tuple[CellResult, CellResult]],
    difference: failures.Difference,
    not_compared: list[str],
) -> dict[str, object]:
    """A results file of both sides' cells, so that `report` and `export` read it."""

    def described(group: list[failures.Failure]) -> dict[str, object]:
        cell, scenario, finding = group[0]
        place = {name: cell[name] for name in ("reproducer", "backend", "workers")}
        smallest = {"scenario": scenario and asdict(scenario), "finding": finding}
        return place | smallest | {"failures": len(group)}

    return {
        "format": FORMAT,
        **{name: list(map(described, groups)) for name, groups in difference._asdict().items()},
        "not_compared": not_compared,
        "cells": [cell for side in zip(*pairs, strict=True) for cell in side],
    }

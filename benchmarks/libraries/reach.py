"""Measure how much of each library's loading code the suite executes, into docs/reach.json."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import coverage
import lines
import rewriting

from loadercheck.plan import backends, catalogue
from loadercheck.plan.backends import BackendInfo

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ROOT / "results" / "reach"
FIGURES = ROOT / "docs" / "reach.json"


def everyone() -> list[BackendInfo]:
    corpus = catalogue.find()
    return [backends.load(name, corpus) for name in backends.names()]


def runners(backend: BackendInfo) -> list[BackendInfo]:
    """The backend, and those that drive the same modules in another way, as in threads."""
    alike = (other for other in everyone() if other.package == backend.package)
    others = (other for other in alike if not other.name.startswith("reference"))
    return [backend, *(other for other in others if not other.loading_code)]


def places(backend: BackendInfo) -> dict[tuple[str, int], set[lines.Place]]:
    merged: dict[tuple[str, int], set[lines.Place]] = {}
    for runner in runners(backend):
        for line, found in lines.read(RESULTS / runner.name, runner.name).items():
            merged.setdefault(line, set()).update(found)
    return merged


def report(backend: BackendInfo) -> dict[str, Any]:
    """coverage.py says what a statement is, and which function it belongs to."""
    files = rewriting.loading_code(backend)
    executed: dict[str, list[int]] = {str(path): [] for path in files.values()}
    for module, line in places(backend):
        if module in files:
            executed[str(files[module])].append(line)
    measured = coverage.Coverage(data_file=None, config_file=False)
    measured.get_data().add_lines(executed)
    with tempfile.NamedTemporaryFile() as output:
        measured.json_report(list(executed), outfile=output.name)
        counted = json.loads(Path(output.name).read_text())
    modules = {path: module for module, path in files.items()}
    never_entered = {
        modules[Path(path).resolve()]: [
            name
            for name, function in file["functions"].items()
            if name and function["missing_lines"] and not function["executed_lines"]
        ]
        for path, file in counted["files"].items()
    }
    return {
        "statements": counted["totals"]["num_statements"],
        "executed": counted["totals"]["covered_lines"],
        "never_entered": {module: names for module, names in never_entered.items() if names},
    }


def main() -> int:
    measured = {backend.name: backend for backend in everyone() if backend.loading_code}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="BACKEND", help=f"of {', '.join(measured)}")
    parser.add_argument("--no-run", action="store_true", help="report on the last run")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(measured):
        parser.error(f"{unknown.pop()} names no loading_code in its backend.toml")
    status = 0
    for backend in (measured[name] for name in arguments.names or measured):
        for runner in [] if arguments.no_run else runners(backend):
            status |= lines.run(RESULTS / runner.name, runner, rewriting.loading_code(backend), [])
        figures = report(backend)
        for module, names in figures["never_entered"].items():
            print(f"Never entered in {module}: {', '.join(names)}")
        share = figures["executed"] / figures["statements"]
        print(f"{backend.name}: {share:.1%} of {figures['statements']:,} statements", flush=True)
        stored = json.loads(FIGURES.read_text()) if FIGURES.exists() else {}
        FIGURES.write_text(json.dumps(stored | {backend.name: figures}, indent=1) + "\n")
    return status


if __name__ == "__main__":
    sys.exit(main())

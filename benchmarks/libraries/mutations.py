"""Plant random faults in the real libraries' loading code, and see which turn the suite red.

It reads the lines that reach.py has recorded, so run that first.
"""

import argparse
import ast
import functools
import json
import random
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import faults
import reach
import rewriting
from lines import Place

from loadercheck.plan.backends import BackendInfo
from loadercheck.report.cells import surprise

Run = tuple[str, int, str]  # A backend, a worker count and a variant.
FOR_EACH_BACKEND = 7
TARGET = 0.8
# The rules that most often see a change in the data go first.
_FIRST = ("scenario_each_once", "scenario_resumes", "scenario_equal_steps", "scenario_seeded_order")
_START_SECONDS, _A_VARIANTS_SHARE = 3, 0.1


@functools.cache
def _cell_seconds(backend: str) -> dict[tuple[str, int], float]:
    cells = json.loads((reach.RESULTS / backend / "results.json").read_text())["cells"]
    judged = (cell for cell in cells if cell["verdict"] != "unsupported")
    return {(c["reproducer"], c["workers"]): c["phases"].get("cell_cpu", 0) for c in judged}


def affordable(places: set[Place], seconds: float) -> dict[Run, list[str]]:
    """The reproducers to run for each backend, worker count and variant."""

    def cost(place: Place) -> float:
        whole = _cell_seconds(place.backend)[place.reproducer, place.workers]
        if not place.reproducer.startswith("scenario_"):
            return whole + 0.3
        return whole * (0.4 if place.variant == "none" else _A_VARIANTS_SHARE)

    def turn(place: Place) -> tuple[object, ...]:
        rule = _FIRST.index(place.reproducer) if place.reproducer in _FIRST else len(_FIRST)
        return place.variant != "none", rule, cost(place), place

    runs: dict[Run, list[str]] = {}
    judged = (p for p in places if (p.reproducer, p.workers) in _cell_seconds(p.backend))
    for place in sorted(judged, key=turn):
        key = place.backend, place.workers, place.variant
        needed = cost(place) + (0 if key in runs else _START_SECONDS)
        if needed <= seconds:
            seconds -= needed
            runs.setdefault(key, []).append(place.reproducer)
    return dict(sorted(runs.items()))


def first_red(fault: faults.Fault, code: ast.Module, run: Run, names: list[str]) -> Any:
    """The first cell that is red with this code in place of the fault's module, or None."""
    with tempfile.TemporaryDirectory() as name:
        folder, (backend, workers, variant) = Path(name), run
        rewriting.write(folder, fault.module, fault.path, code)
        words = [f"--backend={backend}", f"--workers={workers}", f"--variant={variant}"]
        words += [f"--json={folder}/results.json", *(f"--reproducer={name}" for name in names)]
        command = [sys.executable, "-m", "pytest", "reproducers", "--exitfirst", *words]
        variables = rewriting.variables(folder)
        subprocess.run(command, cwd=reach.ROOT, env=variables, capture_output=True)
        cells = json.loads((folder / "results.json").read_text())["cells"]
    return next((cell for cell in cells if not cell["as_expected"]), None)


def caught_by(fault: faults.Fault, runs: dict[Run, list[str]]) -> str:
    """A cell that is red with the fault and green without it, or nothing."""
    for run, names in runs.items():
        if cell := first_red(fault, fault.planted(), run, names):
            said = f"{cell['reproducer']}, {cell['workers']} workers: {surprise(cell)[:200]}"
            if not first_red(fault, ast.parse(fault.path.read_text()), run, [cell["reproducer"]]):
                return said
            print(f"Red with no fault too, on {run}: {said}", flush=True)
    return ""


def chosen(backend: BackendInfo, seed: int) -> list[faults.Fault]:
    files = rewriting.loading_code(backend).items()
    everything = [fault for module, path in files for fault in faults.possible(module, path)]
    return random.Random(f"{seed} {backend.name}").sample(everything, FOR_EACH_BACKEND)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="BACKEND", help="default: all that are measured"
    )
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=60, help="of cells, for each fault")
    arguments = parser.parse_args()
    harmless = tomllib.loads(Path(__file__).with_name("harmless.toml").read_text())
    planned = []
    for backend in reach.everyone():
        if backend.loading_code and backend.name in (arguments.names or [backend.name]):
            executed = reach.places(backend)
            for fault in chosen(backend, arguments.seed):
                places = executed.get((fault.module, fault.line), set())
                planned.append((fault, affordable(places, arguments.seconds)))
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(3) as side_by_side:
        cells = side_by_side.map(lambda plan: caught_by(*plan), planned)
        for (fault, runs), cell in zip(planned, cells, strict=True):
            outcome = "caught" if cell else "missed" if runs else "never executed"
            if not cell and fault.name in harmless:
                outcome = "harmless"
            counts[outcome] += 1
            change = f"{fault.name} {fault.function}: `{fault.right}` to `{fault.wrong}`"
            print(f"{outcome}: {change} {cell}", flush=True)
    share = counts["caught"] / (counts.total() - counts["harmless"])
    print(f"\n{dict(counts)}\n{share:.0%} of those that are not harmless were caught")
    return int(share < TARGET)


if __name__ == "__main__":
    sys.exit(main())

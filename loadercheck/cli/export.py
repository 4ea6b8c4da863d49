"""Turn each distinct scenario failure of a run into a script that needs only the library."""

import argparse
import re
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path

from ..plan import matrix
from ..plan.options import Request
from ..report import cells, failures, reading
from ..report.failures import Failure
from ..run import execute
from ..run.judge import judge
from ..run.remote import Remote
from ..supervisor.record import Record, Spec
from ..usage import UsageError

_MOST_TRIED = 3  # Of one failure's scenarios, smallest first.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS.json")
    parser.add_argument("--to", type=Path, required=True, metavar="FOLDER")


def main(arguments: argparse.Namespace) -> int:
    everything = reading.read(arguments.results)["cells"]
    found = [failure for cell in everything for failure in failures.of(cell) if failure.scenario]
    if not found:
        print(f"No scenario failed in {arguments.results}, so there is nothing to export.")
        return 0
    try:
        arguments.to.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"--to: cannot make {arguments.to}: {error.strerror}") from None
    groups, written, exporter = failures.by_cause(found), 0, _Exporter()
    try:
        for group in groups:
            failure, answer = exporter.first_that_works(group)
            said = cells.one_line(f"{cells.name(failure.cell)}: {failure}")
            if "script" in answer:
                written += 1
                print(f"{_write(arguments.to, failure, answer['script'])}\n  {said}", flush=True)
            else:
                print(f"No script: {cells.one_line(answer['reason'])}\n  {said}", flush=True)
    finally:
        exporter.stop()
    print(f"\n{written} of {len(groups)} distinct failures have a script.")
    return 0 if written else 1


class _Exporter:
    """Keeps one cell running for each backend, release and worker count."""

    def __init__(self) -> None:
        self._remotes: dict[Request, tuple[Remote, dict[str, str]] | str] = {}

    def first_that_works(self, group: list[Failure]) -> tuple[Failure, dict[str, str]]:
        by_scenario = {(f.scenario, f.cell["workers"]): f for f in reversed(group)}
        candidates = sorted(by_scenario.values(), key=lambda failure: failure.size)
        refusals = []
        for failure in candidates[:_MOST_TRIED]:
            if "script" in (answer := self._ask(failure)):
                return failure, answer
            refusals.append((failure, answer))
        return refusals[0]

    def _ask(self, failure: Failure) -> dict[str, str]:
        cell, scenario, finding = failure
        assert scenario is not None
        if cells.is_twin(cell) or cell["backend"].startswith("reference"):
            return {"reason": "the loader is our own, so a script would need loadercheck"}
        request = Request(
            names=("scenario_each_once",),
            backends=(cell["backend"],),
            pins=tuple(sorted(cell["pins"].items())),
            newest=cell["newest"],
            workers=(cell["workers"],),
            start_methods=(cell["start_method"],),
            python=cell["python"],
            seed=cell["seed"],
        )
        if request not in self._remotes:
            self._remotes[request] = _started(request)
        started = self._remotes[request]
        if isinstance(started, str):
            return {"reason": started}
        remote, variables = started
        rule = cell["reproducer"].removeprefix("scenario_")
        about = {"scenario": asdict(scenario), "finding": finding, "variables": variables}
        answer: dict[str, str] | Record = remote.ask({"rule": rule, **about})
        if isinstance(answer, Record):
            return {"reason": judge(answer, kills=True).diagnosis.partition("\n")[0]}
        return answer

    def stop(self) -> None:
        for started in self._remotes.values():
            if not isinstance(started, str):
                started[0].stop()


def _started(request: Request) -> tuple[Remote, dict[str, str]] | str:
    [cell] = matrix.plan(request)
    spec = execute.prepare(cell)
    if not isinstance(spec, Spec):
        return spec.diagnosis
    spec = replace(spec, budget=4 * spec.budget)  # The script imports the library a second time.
    return Remote(spec, "loadercheck.export.script:serve"), dict(cell.recipe.variables)


def _write(folder: Path, failure: Failure, script: str) -> Path:
    """Under a name that no other file has, so that an edited script is never lost."""
    assert failure.scenario is not None
    rule = failure.cell["reproducer"].removeprefix("scenario_")
    words = [failure.cell["backend"], rule, *failure.scenario.variants, failure.finding["kind"]]
    stem = re.sub(r"\W+", "_", "_".join(words))[:200]
    for number in count(1):
        path = folder / (f"{stem}_{number}.py" if number > 1 else f"{stem}.py")
        if not path.exists() or path.read_text() == script:
            break
    path.write_text(script)
    return path

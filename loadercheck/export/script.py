"""Puts a script together, and runs it before it is handed on."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import textwrap
from dataclasses import replace
from typing import Any, Iterator

from loadercheck.fixtures.ranks import run_ranks
from loadercheck.fixtures.scenarios import Scenario
from loadercheck.fixtures.scenarios.session import Session
from loadercheck.fixtures.scenarios.trials import play
from loadercheck.fixtures.sync import scratch

from ..backend import Backend
from ..child import targets
from ..child.serve import answer_with
from ..runtime import cell
from ..verdicts import Finding, FindingData
from . import CannotExport, layout
from .checks import check_of
from .rehearsal import Rehearsal, parameter_of, rehearse

MOST_LINES = 79
_DRAWS = {
    "random": "random.random()",
    "NumPy": "np.random.random()",
    "torch": "torch.rand(()).item()",
}
_DRAWING_SAMPLES = """\
class Samples:
    def __len__(self):
        return {length}

    def __getitem__(self, index):
        return np.array([range({length})[index], {draw}])

samples = Samples()"""
_TAKE = """\
def take(batches, count=None):
    return [[{value} for sample in batch] for batch in islice(batches, count)]"""
_LAUNCH = """\
def launch(run, store, rank):
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank))
    torch.distributed.init_process_group("gloo", f"file://{{store}}", rank=rank, world_size={ranks})
    return run(rank)

def on_ranks(run):
    with ProcessPoolExecutor({ranks}, get_context("fork")) as pool:
        return list(pool.map(partial(launch, run, tempfile.mktemp()), range({ranks})))"""
_LAUNCH_IMPORTS = {
    *("import os", "import tempfile", "import torch", "from functools import partial"),
    *(
        "from concurrent.futures import ProcessPoolExecutor",
        "from multiprocessing import get_context",
    ),
}


def serve(backend: Backend) -> None:
    def answer(asked: dict[str, Any]) -> dict[str, str]:
        cell.renew_timeout()
        scenario, finding = Scenario.from_json(asked["scenario"]), asked["finding"]
        try:
            text, finding = _shortest(backend, asked["rule"], scenario, finding, asked["variables"])
            _require_failure(text, finding)
        except (CannotExport, Finding) as reason:
            return {"reason": str(reason).partition("\n")[0]}
        return {"script": text}

    answer_with(answer)


def _shortest(
    backend: Backend, rule: str, scenario: Scenario, finding: FindingData, variables: dict[str, str]
) -> tuple[str, FindingData]:
    """While the script is too long, a simpler scenario with the same failure takes its place."""
    while (text := _script(backend, rule, scenario, finding, variables)).count("\n") > MOST_LINES:
        cell.renew_timeout()
        outcomes = (Session(backend).attempt(rule, simpler) for simpler in _simpler(scenario))
        alike = (
            (outcome.scenario, found)
            for outcome in outcomes
            for found in outcome.findings
            if (found["kind"], found["amounts"].keys())
            == (finding["kind"], finding["amounts"].keys())
            and outcome.scenario != scenario
        )
        if not (smaller := next(alike, None)):
            raise CannotExport(f"the script would have {len(text.splitlines())} lines")
        scenario, finding = smaller
    return text, finding


def _simpler(scenario: Scenario) -> Iterator[Scenario]:
    if scenario.ranks > 1:
        yield replace(scenario, ranks=1)
    steps = scenario.steps
    for number, step in enumerate(steps):
        before, after = steps[:number], steps[number + 1 :]
        if before or after:
            yield replace(scenario, steps=(*before, *after))
        for dropped in step.saves:
            saves = tuple(place for place in step.saves if place != dropped)
            yield replace(scenario, steps=(*before, replace(step, saves=saves), *after))


def _script(
    backend: Backend, rule: str, scenario: Scenario, finding: FindingData, variables: dict[str, str]
) -> str:
    check = check_of(rule, scenario, finding)
    # Later epochs, and a new process for the restore, would only make it longer.
    steps = scenario.steps[: finding["facts"].get("epoch")]
    scenario = replace(scenario, steps=steps, new_process=False)
    backend = backend.with_variants(scenario.variants)
    runs = {"run": _rehearsed(backend, rule, scenario)}
    if runs["run"].raised and check.lines:
        raise CannotExport(f"the adapter could not be recorded: {runs['run'].raised}")
    if check.second_run == "uninterrupted":
        runs["uninterrupted"] = _rehearsed(backend, rule, scenario.without_saves())
    variables = {**variables, **runs["run"].variables}
    launches = scenario.ranks > 1 and backend.needs_real_ranks
    parameter = parameter_of(scenario)
    imports = {"import numpy as np", "from itertools import islice"}
    imports = imports.union(*(run.imports for run in runs.values()))
    parts = [*runs["run"].definitions.values(), *_samples(scenario, finding, imports)]
    if runs["run"].make_loader:
        parts.append("\n".join([f"def make_loader({parameter}):", *runs["run"].make_loader]))
    for name, run in runs.items():
        body = ["    epochs = []", *run.run, "    return epochs"]
        parts.append("\n".join([f"def {name}({parameter}):", *body]))
    if launches:
        parts.append(_LAUNCH.format(ranks=scenario.ranks))
        imports |= _LAUNCH_IMPORTS
        loopback = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}
        variables = {**variables, "WORLD_SIZE": str(scenario.ranks), **loopback}
    ending = [f"shares = {_call('run', scenario, launches)}"]
    if check.second_run:
        ending.append(f"other = {_call([*runs][-1], scenario, launches)}")
    parts.append("\n    ".join(['if __name__ == "__main__":', *ending, *check.lines]))
    if "Counter(" in parts[-1]:
        imports.add("from collections import Counter")
    said = f"{scenario}.\nExpected {check.expected}. Got: {finding['text']}"
    return _joined([_header(said, imports, variables), *parts])


def _rehearsed(backend: Backend, rule: str, scenario: Scenario) -> Rehearsal:
    sizes: list[int | None] = [None] * scenario.ranks
    if rule == "resumes" and scenario.traits["saves_at_end"]:
        history = play(backend, scenario.without_saves())
        sizes = [max(len(epoch.batches) for epoch in epochs) for epochs in history]
    ranks: list[Rehearsal | str] = run_ranks(
        lambda rank: rehearse(backend, scenario, rank, rule, sizes[rank.number]), scenario.ranks
    )
    rehearsals = [rank for rank in ranks if not isinstance(rank, str)]
    if len(rehearsals) < len(ranks):
        raise CannotExport(next(rank for rank in ranks if isinstance(rank, str)))
    return max(rehearsals, key=lambda rehearsal: rehearsal.raised)


def _samples(scenario: Scenario, finding: FindingData, imports: set[str]) -> list[str]:
    if finding["kind"] != "draws":
        samples = f"samples = [np.array([float(index)]) for index in range({scenario.length})]"
        return [samples, _TAKE.format(value="int(sample[0])")]
    source = finding["facts"]["source"]
    if source not in _DRAWS:
        raise CannotExport(f"a script does not draw from {source}")
    if source != "NumPy":
        imports.add(f"import {source}")
    samples = _DRAWING_SAMPLES.format(length=scenario.length, draw=_DRAWS[source])
    return [samples, _TAKE.format(value="float(sample[1])")]


def _call(name: str, scenario: Scenario, launches: bool) -> str:
    if launches:
        return f"on_ranks({name})"
    if scenario.ranks > 1:
        return f"[{name}(rank) for rank in range({scenario.ranks})]"
    return f"[{name}()]"


def _header(said: str, imports: set[str], variables: dict[str, str]) -> str:
    versions = targets.versions(cell.settings()["packages"], "loadercheck")
    python = versions.pop("python").rpartition(".")[0]
    # A local label such as +cpu belongs to one index.
    pins = ", ".join(f'"{name}=={version.partition("+")[0]}"' for name, version in versions.items())
    lines = ["# /// script", f'# requires-python = "=={python}.*"', f"# dependencies = [{pins}]"]
    lines.append("# ///")
    for paragraph in said.split("\n"):
        printable = "".join(letter if letter.isprintable() else " " for letter in paragraph)
        lines += [f"# {line}" for line in textwrap.wrap(printable, 98)[:2]]
    if variables:  # They keep the library offline, and it reads them on import.
        pairs = ", ".join(f"{name}={value!r}" for name, value in variables.items())
        lines += ["import os", *layout.wrapped(f"os.environ.update({pairs})")]
        imports = imports - {"import os"}
    return "\n".join([*lines, *_import_lines(imports)])


def _import_lines(imports: set[str]) -> list[str]:
    names: dict[str, list[str]] = {}
    for statement in sorted(imports):
        if statement.startswith("from "):
            module, _, name = statement.rpartition(" import ")
            names.setdefault(module, []).append(name)
    plain = sorted(statement for statement in imports if statement.startswith("import "))
    return plain + [f"{module} import {', '.join(some)}" for module, some in names.items()]


def _joined(parts: list[str]) -> str:
    """Empty lines give way first if it is long: those inside classes, and then all."""
    spacious = "\n\n".join(parts) + "\n"
    texts = [spacious, re.sub(r"\n\n(?= )", "\n", spacious), spacious.replace("\n\n", "\n")]
    return next((text for text in texts if text.count("\n") <= MOST_LINES), texts[-1])


def _require_failure(text: str, finding: FindingData) -> None:
    path = scratch() / "exported_script.py"
    path.write_text(text)
    variables = {name: value for name, value in os.environ.items() if name != cell.VARIABLE}
    # The first folder is what lets a cell import the harness.
    variables["PYTHONPATH"] = variables["PYTHONPATH"].partition(os.pathsep)[2]
    cell.renew_timeout()
    run = subprocess.run([sys.executable, path], env=variables, capture_output=True, text=True)
    errors = re.findall(r"^(?:\w+\.)*(\w*(?:Error|Exception|Iteration))\b(.*)", run.stderr, re.M)
    if not run.returncode or not errors:
        raise CannotExport("the script passes, so the failure needs more than it has")
    wanted = {"exception": finding["facts"].get("error"), "none_batch": "TypeError"}
    if finding["kind"] in wanted:
        fails_alike = any(error == wanted[finding["kind"]] for error, _ in errors)
    else:
        fails_alike = any("".join(error).startswith("AssertionError: expected") for error in errors)
    # A script that only loses a sample does not show a finding of repeated ones.
    if not fails_alike or any(f"{name} []" in errors[-1][1] for name in finding["amounts"]):
        raise CannotExport(f"the script fails in another way: {''.join(errors[-1])}")

"""A maintainer's three jobs: test a working copy, compare two of them, and hand on a script."""

import ast
import json
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

from loadercheck.fixtures.scenarios import Scenario
from loadercheck.plan import matrix
from loadercheck.plan.options import Request
from loadercheck.report import changes, failures, terminal
from loadercheck.run import execute
from loadercheck.run.judge import Judgement
from loadercheck.run.results import cell_of
from loadercheck.supervisor.record import Record

LIBRARY = ("--backend=small_library:Loader", "--workers=0")
TARGETS = Path(__file__).parent / "targets"


def interpreter(folder, name):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", name], cwd=folder, check=True)
    [packages] = (folder / name).glob("lib/*/site-packages")
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    return folder / name / "bin" / "python"


def test_compare_tells_two_red_sides_apart(command):
    old, new = (interpreter(command.folder, name) for name in ("forgets", "rounds_down"))
    names = ("scenario_each_once", "scenario_resumes")
    outcome = command("compare", "small", old, new, *names, *LIBRARY, "--json=changes.json")
    assert outcome.status == 1, outcome.output
    found = json.loads((command.folder / "changes.json").read_text())
    assert {group["reproducer"] for group in found["fixed"]} == {"scenario_resumes"}
    [broke] = found["broke"]
    assert (broke["reproducer"], list(broke["finding"]["amounts"])) == (names[0], ["lost"])
    assert outcome.output.index("Fixed") < outcome.output.index("Broke")


@pytest.mark.parametrize(
    ("fault", "rule"),
    [("forgets", "resumes"), ("reverses", "each_once"), ("starts_short", "each_once")],
)
def test_an_exported_script_fails_with_the_fault_and_passes_without(command, fault, rule):
    python = interpreter(command.folder, fault)
    assert command.run(f"scenario_{rule}", *LIBRARY, f"--python={python}").status == 1
    command.results.rename(command.folder / "failed.json")
    outcome = command("export", "failed.json", "--to=scripts")
    scripts = sorted((command.folder / "scripts").iterdir())
    assert (outcome.status, bool(scripts)) == (0, True), outcome.output
    for script in scripts:
        text = script.read_text()
        imports = (node for node in ast.parse(text).body if isinstance(node, ast.ImportFrom))
        assert {node.module for node in imports} <= {"itertools", "collections", "small_library"}
        assert (text.startswith("# /// script"), text.count("\n") < 80) == (True, True)
        for where, said in ((python, "AssertionError: expected"), (sys.executable, "")):
            variables = {"PYTHONPATH": str(TARGETS)}
            run = subprocess.run([where, script], env=variables, capture_output=True, text=True)
            assert (bool(run.returncode), said in run.stderr) == (bool(said), True), run.stderr


def test_an_exported_script_sets_the_variables_of_its_variant(command):
    words = ("--backend=small_adapter:Adapter", "--workers=0", "--variant=by_variable")
    assert command.run("scenario_each_once", *words).status == 1
    command.results.rename(command.folder / "failed.json")
    outcome = command("export", "failed.json", "--to=scripts")
    [script] = (command.folder / "scripts").iterdir()
    assert "SMALL_LIBRARY='rounds_down'" in script.read_text(), outcome.output


def cell(failing=(), passing=(), **fields):
    """failing: pairs of a scenario and how many samples it lost."""
    events = [{"scenario": asdict(scenario), "verdict": "pass"} for scenario in passing]
    for scenario, lost in failing:
        finding = {"verdict": "wrong-data", "kind": "samples", "text": f"lost {lost}", "facts": {}}
        about = {"complaint": finding["text"], "findings": [finding | {"amounts": {"lost": lost}}]}
        events.append({"scenario": asdict(scenario), "verdict": "wrong-data", **about})
    made = cell_of("wrong-data" if failing else "pass", [""], Record(scenarios=events))
    return made | {"reproducer": "scenario_each_once", **fields}


SMALL, LARGE = Scenario(2), Scenario(25, 4, drop_last=True)


@pytest.mark.parametrize(
    ("before", "now", "broke", "fixed"),
    [
        (cell([(SMALL, 1)], [LARGE]), cell([(SMALL, 1), (LARGE, 1)]), [LARGE], []),
        (cell([(LARGE, 1), (SMALL, 1)]), cell([], [SMALL, LARGE]), [], [SMALL]),
        (cell([(SMALL, 3)]), cell([(SMALL, 4)]), [], []),
        (cell([(LARGE, 1)]), cell([(LARGE, 25)]), [LARGE], []),
        (cell([(SMALL, 1)]), cell([], [LARGE]), [], []),  # Left out is not fixed.
        (cell([(SMALL, 1)]), cell(verdict="setup-error"), [], []),
    ],
)
def test_what_differs(before, now, broke, fixed):
    difference = failures.between([(before, now)])
    assert [[group[0].scenario for group in groups] for groups in difference] == [broke, fixed, []]


def test_a_failure_that_a_fix_uncovers_is_no_break():
    now = cell([(SMALL, 1)])
    now["failed_scenarios"][0]["findings"][0]["amounts"] = {"repeated": 1}
    broke, fixed, [[changed]] = failures.between([(cell([(SMALL, 1)]), now)])
    assert (broke, fixed, changed.scenario) == ([], [], SMALL)


def test_alike_failures_of_two_variants_are_kept_apart():
    varied = [(replace(SMALL, variants=(name,)), 1) for name in ("take", "skip")]
    assert len(failures.by_cause(failures.of(cell(varied)))) == 2
    assert len(failures.by_cause(failures.of(cell([*varied, (SMALL, 1)])))) == 1


def test_a_report_sees_a_scenario_change_under_one_verdict():
    before, now = cell([(SMALL, 1)], [LARGE]), cell([(LARGE, 1)], [SMALL])
    lines = changes.between({"cells": [before]}, {"cells": [now]}).lines()
    assert [line.partition(":")[0] for line in lines] == ["broke", "fixed"]
    assert len(changes.since_locked({"cells": [before, now | {"newest": True}]})) == 2


@pytest.mark.parametrize("python", ["", sys.executable])
def test_a_known_failure_that_is_gone_is_good_news_only_in_a_working_copy(python):
    request = Request(("killed_worker",), backends=("pool",), workers=(2,), python=python)
    [planned] = matrix.plan(request)
    result = execute.result_of(planned, Judgement("pass", ""), Record(versions={"numpy": "2"}))
    assert result["as_expected"] == bool(python)
    assert ("pool/backend.toml, line" in terminal.working_copy([result])) == bool(python)


def test_a_built_in_backend_runs_in_the_users_interpreter(command):
    python = interpreter(command.folder, "theirs")
    outcome = command.run("short_last_batch", "--backend=pool", f"--python={python}", "--workers=2")
    assert (outcome.cell["verdict"], outcome.cell["python"]) == ("pass", str(python))
    assert f"Versions in {python}: python 3." in outcome.output

"""Scenarios on users' loaders, their known failures, `explore`, and real ranks."""

import ast
import json
import runpy
import shlex
import signal
from dataclasses import asdict
from pathlib import Path

import pytest

from loadercheck.fixtures.scenarios import Scenario, Step
from loadercheck.plan import expectations
from loadercheck.usage import UsageError

KILLS = 'kills=True, timeout=20, memory="300 MiB"'
KNOWN = """\
[[known]]
reproducer = "scenario_each_once"
when = { ranks = ">=2", order = "shuffle" }
verdict = "wrong-data"
signature = "^lost"
"""


def each_once(command, loader, *more):
    (command.folder / "mine.py").write_text(f"from two_conditions import {loader} as Loader\n")
    return command.run("scenario_each_once", "--backend=mine:Loader", "--workers=0", *more)


def test_a_plain_correct_loader_passes_and_what_it_lacks_is_counted(command):
    rules = ("each_once", "equal_steps", "resumes", "seeded_order", "fresh_draws", "leaves_nothing")
    names = [f"scenario_{rule}" for rule in rules]
    outcome = command.run(*names, "--backend=two_conditions:Plain", "--workers=0", "-n2")
    assert outcome.verdicts == dict.fromkeys(names, "pass"), outcome.output
    assert "Left out: " in outcome.cells[0]["headline"]
    assert "batch_sampler (" in outcome.cells[0]["headline"]


def one_scenario(command, loader, rule, *steps, **settings):
    values = {"rule": rule, **asdict(Scenario(length=4, steps=steps, **settings))}
    scenario, own = f"--scenario={json.dumps(values)}", "--reproducers=own"
    assert command("new", "kept", "--url=https://example.com/1", scenario, own).status == 0
    return command.run("kept", own, f"--backend=two_conditions:{loader}", "--workers=0")


def test_a_generator_is_not_blamed_for_a_state_from_before_its_first_batch(command):
    outcome = one_scenario(command, "Lazy", "resumes", Step("break"), Step(saves=(0, 2)))
    assert outcome.cell["verdict"] == "pass", outcome.output


@pytest.mark.parametrize(
    ("loader", "after_save", "verdict"),
    [
        ("SavingEndsTheEpoch", "go_on", "wrong-data"),
        ("StateFollowsLoader", "roll_back", "wrong-data"),
        ("RestoresInPlace", "roll_back", "wrong-data"),
        ("LoadsOnlyWhenNew", "roll_back", "pass"),  # It has not promised more.
    ],
)
def test_a_job_goes_on_after_a_save(command, loader, after_save, verdict):
    outcome = one_scenario(command, loader, "resumes", Step(saves=(1,)), after_save=after_save)
    assert outcome.cell["verdict"] == verdict, outcome.output


@pytest.mark.parametrize("later", [(), (Step("break"),)])
def test_an_error_while_the_loader_is_built_counts_as_that_epoch(command, later):
    outcome = one_scenario(command, "Eager", "each_once", Step("error"), Step(), *later)
    assert outcome.cell["verdict"] == "pass", outcome.output


def test_a_known_failure_hides_nothing_else_and_is_noticed_when_fixed(command):
    (command.folder / "known.toml").write_text(KNOWN)
    known = "--expectations=known.toml"
    assert each_once(command, "LosesWithRanksAndShuffle", known).status == 0
    other = each_once(command, "AlsoWithDropLast", known)
    assert other.status == 1
    assert "drop_last" in other.cell["headline"]
    assert "ranks" not in other.cell["headline"]
    fixed = each_once(command, "Plain", known)
    assert (fixed.status, fixed.cell["verdict"]) == (1, "pass")


def test_a_draft_names_the_settings(command):
    each_once(command, "LosesWithRanksAndShuffle", "--write-expectations=known.toml")
    assert (
        'when = { order = "shuffle", ranks = ">=2" }' in (command.folder / "known.toml").read_text()
    )
    assert each_once(command, "LosesWithRanksAndShuffle", "--expectations=known.toml").status == 0


def test_a_scenario_that_hangs_or_crashes_does_not_end_the_cell(command):
    cell = each_once(command, "HangsAndCrashes").cell
    complaints = {one["verdict"]: one["complaint"] for one in cell["failed_scenarios"]}
    assert "exited with status 3" in complaints["crash"]
    assert "two_conditions.py" in complaints["hang"]


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("ranks", "rank", "unknown trait 'rank'; did you mean 'ranks'"),
        ('">=2"', '"many"', "ranks must be 2, "),
        ('"shuffle"', '"shufle"', "order must be plain or "),
        ("order", "after_save", "after_save must be restore or "),
    ],
)
def test_a_typo_in_the_settings_is_named(tmp_path, right, wrong, message):
    (tmp_path / "known.toml").write_text(KNOWN.replace(right, wrong))
    with pytest.raises(UsageError, match=f"line 3: {message}"):
        expectations.read_file(tmp_path / "known.toml", ["scenario_each_once"])


def test_explore_shrinks_a_failure_into_a_reproducer(command):
    backend = "--backend=two_conditions:LosesWithRanksAndShuffle"
    words = ("explore", backend, "--workers=0", "--seed=1", f"--json={command.results}")
    # Stopped at its first finding, so that the test does not turn on the machine's speed.
    process, said = command.start(*words, "--seconds=200"), ""
    while "loadercheck new" not in said and (line := process.stdout.readline()):
        said += line
    process.send_signal(signal.SIGINT)
    outcome = command.finish(process)
    assert outcome.status == 1, outcome.output
    found = next(cell for cell in outcome.cells if not cell["as_expected"])
    assert (found["reproducer"], found["verdict"]) == ("each_once", "wrong-data")
    assert "2 ranks, shuffle" in found["headline"]
    assert command("report", command.results.rename(command.folder / "found.json")).status == 1

    printed = said.splitlines()[-1]
    new = shlex.split(printed.replace("NAME", "kept").replace("URL", "https://example.com/1"))
    assert command(*new[1:], "--reproducers=own").status == 0
    kept = command.run("kept", "--reproducers=own", backend, "--backend=reference", "--workers=0")
    assert [cell["verdict"] for cell in kept.cells] == ["wrong-data", "pass"]


@pytest.mark.parametrize("wrong", [["--seconds=0"], ["--backend=no_such"], ["--seed=x"]])
def test_a_wrong_call_to_explore_gets_one_line(command, wrong):
    outcome = command("explore", *wrong)
    assert (outcome.status, outcome.output.count("\n")) == (2, 1)


def test_an_uneven_epoch_is_a_hang_that_names_the_rank_that_left(command):
    cell = command.run_case("two_conditions:uneven_epoch", options=KILLS).cell
    assert cell["verdict"] == "hang"
    assert "rank 1 left before step 3, where rank 0 waits" in cell["detail"]


@pytest.mark.parametrize(
    ("job", "verdict", "words"),
    [
        ("crash_seen_late", "crash", "rank 1 exited with status 3"),
        ("error_beside_a_busy_rank", "error", "ZeroDivisionError"),
    ],
)
def test_a_ranks_crash_comes_before_a_peers_error(command, job, verdict, words):
    cell = command.run_case(f"two_conditions:{job}", options=KILLS).cell
    assert cell["verdict"] == verdict, cell["detail"]
    assert words in cell["detail"]


def test_draws_are_taken_from_one_ranks_share(command):
    outcome = command.run_case("two_conditions:draws_of_each_share", "--workers=2", options=KILLS)
    assert outcome.cell["verdict"] == "pass", outcome.output


@pytest.mark.frameworks
def test_ranks_on_torch_share_a_gloo_group(command):
    command.add_reproducer("case", "two_conditions:sum_over_gloo", KILLS)
    words = ("--reproducers=own", "--backend=torch.utils.data:DataLoader", "--workers=0")
    outcome = command.run("case", *words)
    assert outcome.cell["verdict"] == "pass", outcome.output


def test_each_planted_fault_of_the_benchmark_still_applies():
    benchmark = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/harness/mutations.py"))
    sources = {fault.planted() for fault in benchmark["faults"]()}
    assert len({ast.dump(ast.parse(source)) for source in sources}) >= 40

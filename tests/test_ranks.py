"""What ranks print or leave behind counts, unless we killed them."""

import pytest

from loadercheck.fixtures.scenarios import Scenario


@pytest.mark.parametrize("shared_shm", ["", "1"])
def test_ranks_are_checked_like_any_process(command, tmp_path, shared_shm):
    verdicts = {
        "prints_an_error": "error",
        "leaves_a_file": "leak",
        "cleans_up_at_exit": "pass",
        "is_killed_with_a_file": "pass",
    }
    for name in verdicts:
        command.add_reproducer(name, f"untidy_ranks:{name}")
    words = ("--reproducers=own", "--backend=reference", "--workers=0")
    variables = {"LOADERCHECK_SHARED_SHM": shared_shm, "TRACES": str(tmp_path / "traces")}
    outcome = command.run(*verdicts, *words, **variables)
    assert outcome.verdicts == verdicts, outcome.output


def test_a_loader_may_have_shared_memory_until_it_is_dropped_or_killed(command):
    outcome = command.run("scenario_each_once", "--backend=untidy_ranks:Tidy", "--workers=0")
    assert outcome.cell["verdict"] == "pass", outcome.output


def test_each_scenario_answers_for_its_own_traces(command):
    cell = command.run("scenario_equal_steps", "--backend=untidy_ranks:Untidy", "--workers=0").cell
    ranks_by_kind = {}
    for failed in cell["failed_scenarios"]:
        for finding in failed["findings"]:
            ranks = Scenario.from_json(failed["scenario"]).ranks
            ranks_by_kind.setdefault(finding["kind"], set()).add(ranks)
    assert (ranks_by_kind["printed"], ranks_by_kind["shm_left"]) == ({2}, {3})

"""A pass has to be earned. These run the corpus as it is, so they guard each new reproducer too."""

from dataclasses import replace

import pytest

from loadercheck.plan import catalogue, matrix
from loadercheck.plan.options import Request
from loadercheck.run.judge import Judgement, compare, judge
from loadercheck.runtime import evidence
from loadercheck.supervisor.record import Record

CORPUS = {name: entry.reproducer for name, entry in catalogue.find().items() if entry.in_corpus}
CLEAN = Record(ending="ended", ready=True, exit_status=0, result=("pass", ""), peak_bytes=1)


def passes(outcome):
    assert outcome.cells, outcome.output
    assert "setup-error" not in outcome.verdicts.values(), outcome.output
    return [cell["reproducer"] for cell in outcome.cells if cell["verdict"] == "pass"]


@pytest.mark.parametrize("loader", ["Nothing", "Empty", "Typo"])
def test_an_idle_loader_passes_nothing(command, loader):
    outcome = command.run(f"--backend=idle_loaders:{loader}", "--workers=2", "-n2")
    assert passes(outcome) == []
    assert set(outcome.verdicts) == set(CORPUS)


def test_an_error_of_its_own_does_not_pass_for_the_planted_one(command):
    names = [name for name, one in CORPUS.items() if one.kind in ("errors", "samples", "batches")]
    outcome = command.run(*names, "--backend=idle_loaders:RaisesAfterReading", "--workers=1", "-n2")
    assert passes(outcome) == []


def test_no_rule_about_workers_ranks_or_states_passes_without_them(command):
    kinds = ("sharding", "resuming")
    names = [name for name, one in CORPUS.items() if one.min_workers or one.kind in kinds]
    names += ["recordio_in_workers", "shuffle_repeats_each_epoch", "shuffle_seed_ignored"]
    names.remove("stream_repeated_per_worker")  # One reader is the right answer to that.
    outcome = command.run(*names, "--backend=idle_loaders:IgnoresOptions", "--workers=2", "-n2")
    assert passes(outcome) == []


def test_a_rule_that_needs_two_workers_makes_the_second_one_read(command):
    names = [name for name, one in CORPUS.items() if one.min_workers > 1]
    names.remove("stream_copies_disagree")  # Two threads cannot be inside one generator.
    outcome = command.run(*names, "--backend=reserve_worker:ReserveWorker", "--workers=2", "-n2")
    assert outcome.verdicts == dict.fromkeys(names, "pass")


def test_dropping_the_bad_batch_is_wrong_data(command):
    backend = "--backend=idle_loaders:DropsBadBatches"
    cell = command.run("mismatched_sample_broadcast", backend, "--workers=0").cell
    assert (cell["verdict"], cell["headline"]) == (
        "wrong-data",
        "the epoch ended with no error after 60 of 64 samples",
    )


@pytest.mark.parametrize(
    ("seen", "readers", "verdict"),
    [
        ([], 2, "wrong-data"),
        ([evidence.BATCHES], 2, "wrong-data"),
        ([evidence.BATCHES, evidence.FAULT], 1, "unsupported"),
        ([evidence.BATCHES, evidence.FAULT], 2, "pass"),
    ],
)
def test_the_judge_refuses_a_pass_without_its_evidence(seen, readers, verdict):
    required = [evidence.BATCHES, evidence.FAULT, evidence.TWO_WORKERS]
    record = replace(CLEAN, required=required, evidence=seen, readers=readers)
    assert judge(record).verdict == verdict


def test_a_budget_that_was_not_measured_is_not_kept():
    assert judge(replace(CLEAN, peak_bytes=0)).verdict == "setup-error"


@pytest.mark.parametrize(
    ("backend", "pins", "verdict", "lacks", "green"),
    [
        ("torch", (), "unsupported", "state", True),
        ("torch", (), "unsupported", "shuffle", False),
        ("torch", (), "unsupported", "workers", False),
        ("torch", (), "pass", "persistent_workers", False),
        ("pool", (), "pass", "persistent_workers", True),
        ("torch", (("torch", "1.6.0"),), "unsupported", "persistent_workers", True),
        ("torch", (("torch", "99"),), "unsupported", "persistent_workers", False),
        ("my_project:Loader", (), "unsupported", "shuffle", True),
    ],
)
def test_a_built_in_backend_lacks_only_what_it_declares(backend, pins, verdict, lacks, green):
    request = Request(names=("later_epochs_empty",), backends=(backend,), workers=(2,), pins=pins)
    [cell] = matrix.plan(request)
    assert (not compare(cell, Judgement(verdict, "", (lacks,)), {}).surprise) == green

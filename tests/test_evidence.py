"""A pass has to be earned. These run the corpus as it is, so they guard each new reproducer too."""

from dataclasses import replace
from pathlib import Path

import pytest

from loadercheck.plan import catalogue, matrix
from loadercheck.plan.cell import Cell
from loadercheck.plan.options import Request
from loadercheck.run import execute
from loadercheck.run.judge import Judgement, compare, judge
from loadercheck.runtime import evidence
from loadercheck.supervisor import launch
from loadercheck.supervisor.record import Record

CORPUS = {name: entry.reproducer for name, entry in catalogue.find().items() if entry.in_corpus}
CLEAN = Record(ending="ended", ready=True, exit_status=0, result=("pass", ""), peak_bytes=1)


@pytest.fixture
def verdicts_on(tmp_path, monkeypatch):
    """A user's loader starts cold. These are our own, and their imports are not what is tested."""
    monkeypatch.setattr(Cell, "starts_warm", True)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "targets"))
    monkeypatch.chdir(tmp_path)

    def verdicts_on(loader, names=(), workers=2):
        cells = matrix.plan(Request(tuple(names), backends=(loader,), workers=(workers,)))
        results = [execute.execute(cell, execute.prepare(cell)) for cell in cells]
        assert results
        assert [result["detail"] for result in results if result["verdict"] == "setup-error"] == []
        return {result["reproducer"]: result["verdict"] for result in results}

    yield verdicts_on
    launch.dismiss()


def passes(verdicts):
    return [name for name, verdict in verdicts.items() if verdict == "pass"]


@pytest.mark.parametrize("loader", ["Nothing", "Empty", "Typo"])
def test_an_idle_loader_passes_nothing(verdicts_on, loader):
    verdicts = verdicts_on(f"idle_loaders:{loader}")
    assert passes(verdicts) == []
    assert set(verdicts) == set(CORPUS)


def test_an_error_of_its_own_does_not_pass_for_the_planted_one(verdicts_on):
    kinds = ("errors", "samples", "batches")
    names = [name for name, reproducer in CORPUS.items() if reproducer.kind in kinds]
    assert passes(verdicts_on("idle_loaders:RaisesAfterReading", names, workers=1)) == []


def test_no_rule_about_workers_ranks_or_states_passes_without_them(verdicts_on):
    kinds = ("sharding", "resuming")
    names = [name for name, rule in CORPUS.items() if rule.min_workers or rule.kind in kinds]
    names += ["recordio_in_workers", "shuffle_repeats_each_epoch", "shuffle_seed_ignored"]
    names.remove("stream_repeated_per_worker")  # One reader is the right answer to that.
    assert passes(verdicts_on("idle_loaders:IgnoresOptions", dict.fromkeys(names))) == []


def test_a_rule_that_needs_two_workers_makes_the_second_one_read(verdicts_on):
    names = [name for name, reproducer in CORPUS.items() if reproducer.min_workers > 1]
    names.remove("stream_copies_disagree")  # Two threads cannot be inside one generator.
    names.remove("cancelled_after_worker_died")  # It needs a process to kill.
    assert verdicts_on("reserve_worker:ReserveWorker", names) == dict.fromkeys(names, "pass")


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

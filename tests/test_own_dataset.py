import importlib
import subprocess
import sys
from pathlib import Path

import pytest

from loadercheck.diagnose import check

POOL = "--backend=loadercheck.loaders.backends.pool:SeededPoolLoader"


def judged(command, dataset, *words):
    return command.run(f"--dataset=datasets_of_users:{dataset}", POOL, "--workers=2", *words)


@pytest.mark.parametrize("dataset", ["Augmented", "RarelyFlipped", "ImageFolder", "LazyZip"])
def test_a_healthy_dataset_passes(command, dataset):
    outcome = judged(command, dataset)
    assert outcome.status == 0, outcome.output
    assert list(outcome.verdicts.values()).count("pass") == 8


@pytest.mark.parametrize(
    ("dataset", "check", "verdict", "evidence"),
    [
        ("HoldsGenerator", "draws_differ", "wrong-data", "repeat across workers and epochs"),
        ("HoldsGenerator", "draws_differ", "wrong-data", "Culprit: dataset.generator (Generator)"),
        ("DependsOnProcess", "same_with_workers", "wrong-data", "0-199; in sample[1]"),
        ("Zip", "shares_no_offset", "wrong-data", "samples.zip"),
        ("Zip", "shares_no_offset", "wrong-data", "Culprit: dataset.archive (ZipFile)"),
        ("Connected", "shares_no_offset", "wrong-data", "Culprit: dataset.client (HTTPConnection)"),
        ("Hoards", "memory_level", "leak", "Culprit: dataset.seen (list) grew"),
        ("Hoards", "memory_level", "leak", "native memory in a worker grew"),
        ("long_list", "not_copied_on_read", "leak", "list_copied_on_read"),
        ("Broken", "finishes", "error", "sample 199 raised StopIteration"),
        ("Caches", "memory_level", "pass", ""),
        ("HugeAndSlow", "finishes", "pass", "of 1,000,000,000,000 samples"),
        ("Hdf5", "same_with_workers", "pass", "Compared"),
        ("Sqlite", "shares_no_offset", "pass", "Advice\n  - workers inherit the open"),
        ("Locks", "survives_spawn", "pass", "Culprit: dataset.lock (lock)"),
    ],
)
def test_finding(command, dataset, check, verdict, evidence):
    outcome = judged(command, dataset, f"dataset_{check}", "-v")
    assert outcome.cell["verdict"] == verdict, outcome.output
    assert evidence in outcome.output
    assert ("Remedy:" in outcome.cell["detail"]) == (verdict != "pass")
    assert ("No problem found." in outcome.output) == (verdict == "pass")


def test_advice_becomes_a_failure_under_the_method_that_needs_it(command):
    outcome = judged(command, "Locks", "dataset_survives_spawn", "--start-method=spawn")
    assert (outcome.status, outcome.cell["verdict"]) == (1, "error")


def test_a_stream_that_the_loader_divides_passes(command):
    words = ("--dataset=datasets_of_users:Stream", "--backend=reference", "--workers=2")
    assert command.run("dataset_stream_divided", *words).cell["verdict"] == "pass"


@pytest.mark.parametrize(
    ("dataset", "message"),
    [("nothing", "it returned NoneType"), ("not_callable", "not callable"), ("Zpi", "has no")],
)
def test_a_bad_dataset_gets_one_message(command, dataset, message):
    outcome = judged(command, dataset)
    assert outcome.status == 2
    assert outcome.output.count(message) == 1


def test_it_answers_as_a_diagnosis_and_builds_once(command):
    (command.folder / "my-train.py").write_text(
        "from datasets_of_users import HoldsGenerator, Plain\n"
        "def make():\n"
        "    open('builds', 'a').write('x')\n"
        "    return Plain(), HoldsGenerator(), None\n"
    )
    outcome = command.run("--dataset=my-train.py:make", POOL)
    failed = [cell["dataset"] for cell in outcome.cells if not cell["as_expected"]]
    assert failed == ["my-train.py:make[1]"], outcome.output
    assert (command.folder / "builds").read_text() == "x"
    assert "[2]: it returned NoneType" in outcome.output
    assert not any(word in outcome.output for word in ("pytest", "cells", "expected", "===="))


def test_a_module_that_exits_shows_what_it_printed(command):
    (command.folder / "train.py").write_text(
        "import argparse\n"
        "parser = argparse.ArgumentParser()\n"
        "parser.add_argument('--data', required=True)\n"
        "parser.parse_args()\n"
    )
    outcome = command.run("--dataset=train:make", POOL)
    assert outcome.status == 2
    assert "the following arguments are required: --data" in outcome.output


def test_another_python_needs_only_numpy(command):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], cwd=command.folder)
    outcome = judged(command, "Plain", "dataset_finishes", "--python=env")
    assert (outcome.status, "with NumPy" in outcome.output) == (2, True)
    [packages] = command.folder.glob("env/lib/*/site-packages")
    for part in Path(pytest.importorskip("numpy").__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    (command.folder / "where.py").write_text(
        "import os, sys\nassert sys.prefix == os.path.abspath('env')\ndata = range(9)\n"
    )
    outcome = command.run("dataset_finishes", "--dataset=where:data", "--workers=2", "--python=env")
    assert outcome.cell["verdict"] == "pass", outcome.output


def test_pytest_runs_the_checks_too(command):
    words = ["-p", "loadercheck.plugin", "--corpus", "--reproducer=dataset_draws_differ", POOL]
    words += ["--dataset=datasets_of_users:HoldsGenerator", f"--json={command.results}"]
    assert command(*words, module="pytest").cell["verdict"] == "wrong-data"


STATEFUL = """\
class Rows:
    def __init__(self, ahead):
        self.ahead, self.place, self.start = ahead, 0, 0
    def state_dict(self):
        return self.place + self.ahead
    def load_state_dict(self, place):
        self.start = place
    def __iter__(self):
        start, self.start = self.start, 0
        for self.place in range(start + 1, 41):
            yield self.place
"""


@pytest.mark.parametrize(("ahead", "said"), [(0, "No problem"), (3, "lost 3"), (-1, "repeated 1")])
def test_a_restore_is_compared_with_no_restore(command, ahead, said):
    (command.folder / "train.py").write_text(STATEFUL)
    outcome = command.run("dataset_resumes", f"--dataset=train.py:Rows(ahead={ahead})", POOL)
    assert (outcome.status, said in outcome.output) == (bool(ahead), True), outcome.output


@pytest.mark.parametrize(
    ("call", "message"),
    [("Rows", "Give its arguments as literals"), ("Rows(open('x', 'w'))", "must be literals")],
)
def test_arguments_are_literals(command, call, message):
    (command.folder / "train.py").write_text(STATEFUL)
    outcome = command.run(f"--dataset=train.py:{call}", POOL)
    assert (outcome.status, message in outcome.output) == (2, True), outcome.output
    assert not (command.folder / "x").exists()


def test_the_slow_function_is_named(command):
    (command.folder / "train.py").write_text(
        "import time\n"
        "def parse(): time.sleep(0.02)\n"
        "def load(index): return parse() or index\n"
        "class Slow:\n"
        "    def __len__(self): return 99\n"
        "    def __getitem__(self, index): return load(index)\n"
    )
    outcome = command.run("dataset_read_time", "--dataset=train.py:Slow", POOL, "--workers=2")
    assert (outcome.status, "parse() takes" in outcome.output) == (0, True), outcome.output


def test_check_raises_with_the_diagnosis(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent / "targets")
    jobs = importlib.import_module("datasets_of_users")
    with pytest.raises(AssertionError, match=r"Culprit: dataset\.generator"):
        check(lambda: jobs.HoldsGenerator())
    with pytest.raises(ValueError, match="it returned NoneType"):
        check(lambda: None)

"""`--dataset` leaves a user's files as their own script would, and starts workers as it does."""

import signal

import h5py
import pytest

from loadercheck.fixtures.sync import wait_until


@pytest.fixture
def files(command):
    with h5py.File(command.folder / "data.h5", "w", libver="latest") as file:
        file["x"] = range(100)
    yield
    with h5py.File(command.folder / "data.h5") as file:
        assert len(file["x"]) == 100
    assert [path.name for path in command.folder.glob("index.db*")] == ["index.db"]


def test_after_ranks_of_which_one_cannot_open_the_file(command, files):
    outcome = command.run("dataset_ranks_divided", "--dataset=open_files:Appending", "--ranks=2")
    assert "unable to lock file" in outcome.output


@pytest.mark.parametrize(
    ("target", "words", "number"),
    [
        ("SlowToBuild", ["dataset_finishes"], signal.SIGINT),
        ("SlowToRead", ["dataset_finishes", "--workers=2"], signal.SIGINT),
        ("SlowToRead", ["dataset_finishes", "--workers=0"], signal.SIGTERM),
        ("slow_on_a_rank", ["dataset_ranks_divided", "--ranks=2"], signal.SIGINT),
    ],
)
def test_after_an_interrupt(command, files, target, words, number):
    process = command.start("run", *words, f"--dataset=open_files:{target}")
    wait_until((command.folder / "busy").exists)
    process.send_signal(number)
    assert "Interrupted before the last check" in command.finish(process).output


SCRIPT = """
import multiprocessing

class Rows:
    def __init__(self):
        self.transform = lambda index: index

    def __len__(self):
        return 8

    def __getitem__(self, index):
        return self.transform(index)

def main():
    multiprocessing.set_start_method({method!r})

if __name__ == "__main__":
    main()
"""


@pytest.mark.parametrize(
    ("method", "words", "verdict"),
    [("forkserver", [], "error"), ("fork", [], "pass"), ("spawn", ["--start-method=fork"], "pass")],
)
def test_a_job_is_judged_with_its_own_start_method(command, method, words, verdict):
    (command.folder / "train.py").write_text(SCRIPT.format(method=method))
    outcome = command.run("dataset_survives_spawn", "--dataset=train.py:Rows", *words)
    assert outcome.cell["verdict"] == verdict, outcome.output

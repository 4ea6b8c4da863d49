"""Deaths and signals, of a worker and of the parent."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec

import pytest
from mishaps import die_leaving_a_child, kill_self, segfault
from observe import PATIENCE, Log, alive, flat, wait_until
from specimens import Calls, at, pid, stall_from

from loadercheck.loaders.faulty.killed_worker import FaultyLoader
from loadercheck.loaders.reference import Loader


def test_a_crash_is_reported_and_ends_the_iterator(workers):
    batches = iter(Loader(Calls(8, at, 3, segfault), **workers))
    with pytest.raises(RuntimeError, match=r"worker 1 \(pid \d+\) .*signal 11 \(SIGSEGV\)"):
        list(batches)
    with pytest.raises(RuntimeError, match="cannot continue"):
        next(batches)


def test_a_clean_exit_is_a_death_too():
    with pytest.raises(RuntimeError, match="exited unexpectedly with status 0"):
        list(Loader(Calls(8, at, 3, partial(os._exit, 0)), num_workers=2))


@pytest.mark.usefixtures("little_grace")
def test_a_death_is_reported_while_waiting_for_another_worker(workers, tmp_path):
    log = Log(tmp_path / "stalled")
    batches = iter(Loader(Calls(8, stall_from, 2, log), None, **workers))
    first, second = next(batches), next(batches)
    wait_until(lambda: len(log.read()) == 2)
    os.kill(second, signal.SIGKILL)
    with pytest.raises(RuntimeError, match=rf"pid {second}\) was killed by signal 9 \(SIGKILL\)"):
        next(batches)
    assert not alive(first)


def test_a_death_is_reported_ahead_of_batches_that_are_waiting():
    batches = iter(Loader(Calls(99, pid), None, prefetch_factor=8, num_workers=2))
    victim = [next(batches), next(batches)][1]
    os.kill(victim, signal.SIGKILL)
    wait_until(lambda: not alive(victim))
    with pytest.raises(RuntimeError, match=f"pid {victim}"):
        next(batches)


def test_the_twin_that_ignores_a_death_waits_although_it_asks_the_dead_worker_for_more():
    # Any other error would let the twin pass killed_worker, whenever its parent is slow.
    dataset = Calls(99, at, 5, partial(kill_self, signal.SIGKILL))
    batches = iter(FaultyLoader(dataset, None, num_workers=2, timeout=2))
    assert [next(batches), next(batches)] == [0, 1]
    wait_until(lambda: not alive(batches.team.workers[1].process.pid))
    with pytest.raises(TimeoutError):
        list(batches)


def test_a_death_is_reported_although_a_child_of_the_worker_lives_on(workers, tmp_path):
    log = Log(tmp_path / "child")
    try:
        with pytest.raises(RuntimeError, match="SIGKILL"):
            list(Loader(Calls(4, at, 1, partial(die_leaving_a_child, log)), **workers))
    finally:
        for child in log.read():
            os.kill(child, signal.SIGKILL)


def test_a_death_between_epochs_is_reported_and_the_next_epoch_is_whole():
    with Loader(Calls(4, pid), num_workers=2, persistent_workers=True) as loader:
        victim = flat(loader)[0]
        os.kill(victim, signal.SIGKILL)
        wait_until(lambda: not alive(victim))
        with pytest.raises(RuntimeError, match=f"pid {victim}"):
            list(loader)
        assert len(flat(loader)) == 4


def test_a_worker_ignores_ctrl_c():
    dataset = Calls(3, at, 1, partial(kill_self, signal.SIGINT))
    assert list(Loader(dataset, None, num_workers=2)) == [0, None, 2]


def test_a_worker_does_not_run_the_parents_sigterm_handler(tmp_path):
    previous = signal.signal(signal.SIGTERM, lambda *_: (tmp_path / "checkpoint").touch())
    try:
        with pytest.raises(RuntimeError, match="SIGTERM"):
            list(Loader(Calls(2, at, 1, partial(kill_self, signal.SIGTERM)), num_workers=1))
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert not (tmp_path / "checkpoint").exists()


@contextmanager
def trainer(method, ending, log):
    """Run a program with one worker stuck in native code and one with large batches queued."""
    command = [sys.executable, find_spec("trainer").origin, method, ending, log.path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            yield process
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise


@pytest.mark.parametrize(
    ("ending", "status"), [("exit", 0), ("interrupt", 130), ("kill", -signal.SIGKILL)]
)
def test_workers_go_quietly_with_the_parent(method, ending, status, tmp_path):
    log = Log(tmp_path / "pids")
    with trainer(method, ending, log) as process:
        if ending != "exit":
            assert process.stdout.readline() == "ready\n"
        if ending == "interrupt":
            os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
        if ending == "kill":
            process.kill()
        # The pipes close only when every process that inherited them has gone.
        assert process.communicate(timeout=PATIENCE) == ("", "")
        assert process.returncode == status
        assert len(set(log.read())) == 2
        wait_until(lambda: not any(map(alive, log.read())))


def test_a_program_that_the_dataset_starts_can_be_interrupted():
    def interrupt_a_child(_):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
            child.send_signal(signal.SIGINT)
        return child.returncode

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert list(Loader(Calls(1, interrupt_a_child), None, num_workers=1)) == [-signal.SIGINT]
    finally:
        signal.signal(signal.SIGINT, previous)

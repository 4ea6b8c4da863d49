"""Which waits `watch` ends, which it only reports, and what it advises."""

import fcntl
import os
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from loadercheck.watch import advice, stalls
from loadercheck.watch.snapshot import Process, Thread
from loadercheck.watch.stacks import Frame
from loadercheck.watch.waits import Wait

JOB = [sys.executable, str(Path(__file__).parent / "targets" / "waiting_jobs.py")]
# The command, with 3 s in place of 15 s.
HASTY = [
    *(sys.executable, "-c"),
    "import sys; from loadercheck.watch import stalls; stalls.STALL_SECONDS = 3;"
    "from loadercheck import cli; sys.exit(cli.main())",
    "watch",
]


def start(folder, *command, **variables):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, cwd=folder, text=True, env=os.environ | variables, **pipes)


@pytest.mark.parametrize(
    ("job", "said"),
    [
        ("on_a_file_lock", "waiting for a lock on "),
        ("on_a_unix_socket", "waiting for a socket to another program"),
        ("on_a_server", "Pass timeout="),
        ("on_its_reader", "waiting for a pipe to another program"),
        ("on_its_input", "input()"),
        ("on_a_signal", "woken.wait()"),
        ("on_a_thread", "thread.join()"),
    ],
)
def test_a_wait_that_something_can_end_is_reported_and_outwaited(tmp_path, monkeypatch, job, said):
    monkeypatch.chdir(tmp_path)
    unix = socket.create_server("server", family=socket.AF_UNIX)
    with unix, socket.create_server(("127.0.0.1", 0)) as tcp, open("lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = start(tmp_path, *HASTY, "--", *JOB, job, PORT=str(tcp.getsockname()[1]))
        notice = ""
        while "left running" not in notice and (line := process.stderr.readline()):
            notice += line
        if job in ("on_a_server", "on_a_unix_socket"):
            (tcp if job == "on_a_server" else unix).accept()[0].close()
    (tmp_path / "finish").touch()
    if job == "on_a_signal":
        process.send_signal(signal.SIGUSR1)
    output, report = process.communicate("\n")
    assert said in notice
    assert "fork" not in notice
    assert (process.returncode, output.split()[-1]) == (0, "finished"), report


@pytest.mark.parametrize(
    ("job", "said", "fix"),
    [
        ("deadlocks_beside_a_heartbeat", "with LOCK:", "lock_held_across_fork"),
        ("has_a_worker_that_waits_for_an_event", "Event().wait()", ""),
        ("loses_a_worker", "was killed by SIGKILL", "killed_worker"),
    ],
)
def test_a_deadlock_is_ended_with_a_fix_only_for_a_cause_that_was_seen(tmp_path, job, said, fix):
    process = start(tmp_path, *HASTY, "--", *JOB, job)
    report = process.communicate()[1].partition("1. deadlock")[2]
    assert (process.returncode, said in report) == (1, True), report
    assert report.partition("Reproducer: ")[2].partition("\n")[0] == fix


def test_a_job_that_waits_at_the_timeout_does_not_pass(tmp_path):
    process = start(tmp_path, *HASTY, "--timeout=2", "--", *JOB, "on_its_input")
    assert process.wait() == 1
    assert "1. stall: no progress" in process.communicate()[1]


@pytest.mark.parametrize(
    ("job", "options", "said"),
    [
        ("deadlocks_beside_a_heartbeat", [], "with LOCK:"),
        ("on_its_input", ["--timeout=1"], "input()"),
    ],
)
def test_a_running_job_is_examined_and_left_running(tmp_path, job, options, said):
    with start(tmp_path, *JOB, job) as running:
        process = start(tmp_path, *HASTY, f"--pid={running.pid}", *options)
        report = process.communicate()[1]
        was_running = running.poll() is None
        for member in [*psutil.Process(running.pid).children(), running]:
            member.kill()
    assert was_running
    assert (process.returncode, said in report) == (1, True), report


def thread(kind, *places, timed=False, **variables):
    frames = (place.split(":") for place in places)
    stack = tuple(Frame(file, 1, name, tuple(variables.items())) for file, name in frames)
    return Thread(Wait(kind, timed), stack)


def still(pid, parent, main, **fields):
    return Process(pid, parent, main, waiting=20, unhelped=20, unwoken=20, **fields)


TORCH = "/lib/python3.11/site-packages/torch"
FETCHING = (f"{TORCH}/utils/data/dataloader.py:_try_get_data", "train.py:<module>")
IN_A_WORKER = (
    f"{TORCH}/utils/data/worker.py:_worker_loop",
    "/lib/python3.11/process.py:_bootstrap",
)
LAUNCHER = still(1, 0, thread("sleep", f"{TORCH}/distributed/api.py:_invoke_run", timed=True))
RANK = still(2, 1, thread("inside", *FETCHING, timed=True, timeout="5"), rank=1, world_size=2)
SPINNING = still(3, 1, thread("running", "train.py:<module>"), rank=0, world_size=2)
DEAD = still(4, 2, thread("lock", "data.py:read", *IN_A_WORKER, worker_id="0"), forked=True)


def test_a_worker_that_has_sent_tensors_can_be_dead():
    listens = thread("outside", "/lib/python3.11/multiprocessing/resource_sharer.py:_serve")
    assert stalls.find([RANK, replace(DEAD, others=(listens,))]).hopeless


def test_a_dead_worker_is_found_behind_a_launcher_and_a_spinning_rank():
    stall = stalls.find([LAUNCHER, RANK, SPINNING, DEAD])
    text = advice.describe(stall).text
    assert stall.hopeless
    assert text.splitlines()[1] == "In worker 0 of rank 1 (pid 4):"
    assert text.endswith("lock_held_across_fork")


@pytest.mark.parametrize(
    "job",
    [
        [LAUNCHER, RANK, replace(SPINNING, waiting=0), DEAD],  # The other rank may be saving.
        [LAUNCHER, replace(RANK, unhelped=0), SPINNING, DEAD],  # So may a thread.
        [LAUNCHER, replace(RANK, handles=frozenset([signal.SIGALRM])), SPINNING, DEAD],
        [replace(RANK, main=thread("inside", *FETCHING, timed=True, timeout="60")), DEAD],
        [RANK, replace(DEAD, others=(thread("sleep", "data.py:refresh", timed=True),))],
        [RANK, DEAD, still(5, 2, thread("running", "data.py:decode", *IN_A_WORKER))],
    ],
)
def test_in_doubt_a_job_is_not_stopped(job):
    assert not stalls.find(job).hopeless


@pytest.mark.parametrize(("function", "blocked"), [("__next__", True), ("train_step", False)])
def test_a_loader_that_spins_after_its_worker_has_failed_is_reported_at_once(function, blocked):
    spinning = still(1, 0, thread("running", f"loader.py:{function}", "train.py:<module>"))
    stall = stalls.find([spinning, still(2, 1, thread("running"), exit_status=1)])
    assert (stall.blocked, stall.hopeless) == (blocked, False)
    assert "Find its error in the output" in advice.describe(stall).text


def test_ranks_are_told_to_take_equal_steps_only_if_one_has_finished():
    def rank(number, place):
        main = thread("lock", f"{TORCH}/{place}", "train.py:<module>")
        return still(2 + number, 1, main, others=(thread("outside"),), rank=number, world_size=2)

    stepping = rank(0, "autograd/graph.py:_engine_run_backward")
    for call, fix in (("barrier", True), ("broadcast", False)):
        stall = stalls.find(
            [LAUNCHER, stepping, rank(1, f"distributed/distributed_c10d.py:{call}")]
        )
        assert stall.hopeless
        assert ("same number of steps" in advice.describe(stall).text) == fix
    assert not stalls.find([LAUNCHER, replace(stepping, world_size=16)]).deadlock

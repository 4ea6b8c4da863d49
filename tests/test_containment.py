"""Nothing escapes a cell, however the cell or the run ends."""

import os
import signal
from pathlib import Path

import psutil
import pytest

from loadercheck.fixtures.sync import wait_until
from loadercheck.runtime import procfs


@pytest.fixture
def watched(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "traces").touch()
    return {"TRACES": str(tmp_path / "traces"), "TMPDIR": str(tmp_path / "tmp")}


def left_behind(watched):
    traces = Path(watched["TRACES"]).read_text().split()
    assert traces, "the case never ran"
    processes = [pid for pid in traces if pid.isdigit() and procfs.alive(int(pid))]
    files = [path for path in traces if path.startswith("/") and os.path.exists(path)]
    return processes + files + os.listdir(watched["TMPDIR"])


@pytest.mark.parametrize(
    ("case", "verdict", "evidence"),
    [
        ("native_deadlock", "hang", ["deadlock", "in native_deadlock", "in wait", "in daemonise"]),
        ("daemonise", "orphan", ["outlived", "in daemonise"]),
        ("allocate_in_a_child", "over-budget", ["over its cap"]),
        ("fill_shared_memory", "over-budget", ["over its cap"]),
        ("segfault", "crash", ["SIGSEGV", "in segfault"]),
        ("exit_half_way", "crash", ["status 0 before the reproducer had finished"]),
        ("hang_at_exit", "hang", ["at interpreter exit"]),
        ("leave_shared_memory", "leak", ["1 shared-memory file"]),
        ("raise_in_finalizer", "error", ["only printed: KeyError: 'in a finalizer'"]),
        ("raise_in_thread", "error", ["only printed: ZeroDivisionError"]),
        ("import_what_is_missing", "setup-error", ["no_such_package"]),
    ],
)
def test_verdict_and_nothing_left(command, watched, case, verdict, evidence):
    outcome = command.run_case(f"misbehaviour:{case}", **watched)
    assert (outcome.status, outcome.cell["verdict"]) == (1, verdict), outcome.output
    for text in [*evidence, "Versions: python", "Seed: 0", "Run again: loadercheck run case"]:
        assert text in outcome.cell["detail"]
        assert text in outcome.output
    assert left_behind(watched) == []


def test_a_busy_loop_runs_to_its_timeout(command, watched):
    options = 'timeout=4, memory="100 MiB"'
    cell = command.run_case("misbehaviour:busy_loop", options=options, **watched).cell
    assert (cell["verdict"], cell["headline"].split(":")[0]) == ("hang", "timeout")
    assert "in busy_loop" in cell["detail"]
    assert left_behind(watched) == []


def test_a_flood_keeps_its_head_and_tail(command, watched):
    outcome = command.run_case("misbehaviour:flood", **watched)
    detail = outcome.cell["detail"]
    assert "the head" in detail
    assert "the tail" in detail
    assert len(detail) < 20_000
    assert not {"\x1b", "\x00"} & set(outcome.output)


def test_without_a_namespace_shared_memory_is_traced_to_its_cell(command, watched):
    command.add_reproducer("untidy", "misbehaviour:leave_shared_memory")
    command.add_reproducer("tidy", "misbehaviour:nothing")
    words = ("untidy", "tidy", "--reproducers=own", "--backend=pool", "--workers=0", "-n2")
    outcome = command.run(*words, LOADERCHECK_SHARED_SHM="1", **watched)
    assert outcome.verdicts == {"untidy": "leak", "tidy": "pass"}
    assert left_behind(watched) == []


def start_and_stay(command, watched, jobs, on_ctrl_c):
    """A cell that finishes, and then one for each job that never does."""
    bodies = ["nothing"] + ["stay"] * max(jobs, 1)
    names = [f"case_{number}" for number in range(len(bodies))]
    for name, body in zip(names, bodies, strict=True):
        command.add_reproducer(name, f"misbehaviour:{body}", 'timeout=600, memory="1 GiB"')
    words = ("--reproducers=own", "--backend=pool", "--workers=0", f"--json={command.results}")
    process = command.start("run", *names, *words, f"-n{jobs}", on_ctrl_c=on_ctrl_c, **watched)
    traces = Path(watched["TRACES"])
    wait_until(lambda: "staying" in traces.read_text() or process.poll() is not None)
    return process, psutil.Process(process.pid).children(recursive=True)


@pytest.mark.parametrize("jobs", [0, 2])
@pytest.mark.parametrize("stop", ["ctrl-c", "SIGTERM", "SIGKILL"])
def test_stopping_the_run(command, watched, stop, jobs):
    # What gets SIGTERM is often a shell's background job, which ignores SIGINT.
    on_ctrl_c = signal.SIG_IGN if stop == "SIGTERM" else signal.SIG_DFL
    process, tree = start_and_stay(command, watched, jobs, on_ctrl_c)
    if stop == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.send_signal(getattr(signal, stop))
    outcome = command.finish(process)
    assert wait_until(lambda: not any(procfs.alive(member.pid) for member in tree), 30)
    assert left_behind(watched) == []
    if stop != "SIGKILL":
        assert outcome.status == 1
        assert "did not finish" in outcome.output
        assert "Traceback" not in outcome.output
        if not jobs:  # With more jobs, the first cell need not have ended before the second began.
            assert outcome.verdicts == {"case_0": "pass"}


def test_the_death_of_an_xdist_worker_is_no_verdict_on_the_loader(command, watched):
    command.add_reproducer("stays", "misbehaviour:stay", 'timeout=600, memory="1 GiB"')
    words = ("stays", "short_last_batch", "--reproducers=own", "--backend=pool", "--workers=0")
    process = command.start("run", *words, "-n2", f"--json={command.results}", **watched)
    traces = Path(watched["TRACES"])
    wait_until(lambda: "staying" in traces.read_text() or process.poll() is not None)
    child = psutil.Process(int(traces.read_text().split()[-2]))
    supervisor = child.parent()
    worker = supervisor.parent()
    assert worker.ppid() == process.pid
    worker.kill()
    outcome = command.finish(process)
    assert outcome.verdicts == {"stays": "setup-error", "short_last_batch": "pass"}
    assert wait_until(lambda: not procfs.alive(supervisor.pid), 30)
    assert left_behind(watched) == []


@pytest.mark.parametrize("case", ["while_a_worker_starts", "while_a_worker_spins"])
def test_the_exit_waits_until_workers_have_started_and_no_longer(command, case):
    outcome = command.run_case(f"leaving:{case}")
    assert outcome.cell["verdict"] == "pass", outcome.output

"""What is the machine's doing, or only slow, is not blamed on the loader."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from loadercheck.environments import build
from loadercheck.fixtures.sync import wait_until
from loadercheck.plan import matrix
from loadercheck.plan.options import Request
from loadercheck.run import baselines, specs
from loadercheck.supervisor.launch import supervise

TARGETS = Path(__file__).parent / "targets"


@pytest.mark.parametrize("wait", ["bounded_join", "joins_idle_workers_in_turn"])
def test_a_bounded_wait_is_no_deadlock(command, wait):
    outcome = command.run_case(f"waiting:{wait}")
    assert outcome.cell["verdict"] == "pass", outcome.output


def test_a_writer_that_fills_the_pipe_is_no_deadlock(command):
    outcome = command.run_case("waiting:floods_slowly")
    assert outcome.cell["verdict"] == "pass", outcome.cell["headline"]


@pytest.mark.parametrize("poll", ["polls_forever", "warns_forever"])
def test_polling_does_not_put_a_deadlock_off(command, poll):
    headline = command.run_case(f"waiting:{poll}").cell["headline"]
    assert headline.startswith("deadlock: every process was idle for 3 s")


@pytest.mark.parametrize("stopped", ["the whole run", "the cell"])
def test_a_suspended_run_goes_on_where_it_was(command, stopped):
    timeout = 4 if stopped == "the whole run" else 20
    command.add_reproducer("case", "waiting:short_wait", f'timeout={timeout}, memory="100 MiB"')
    mark = command.folder / "mark"
    words = ("case", "--reproducers=own", "--backend=reference", "--workers=0", "-n0")
    process = command.start("run", *words, f"--json={command.results}", MARK=str(mark))
    wait_until(lambda: mark.exists() or process.poll() is not None)
    run = psutil.Process(process.pid)
    tree = [run, *run.children(recursive=True)]
    tree = tree if stopped == "the whole run" else tree[-1:]
    for member in tree:
        member.send_signal(signal.SIGSTOP)
    time.sleep(5)
    for member in tree:
        member.send_signal(signal.SIGCONT)
    outcome = command.finish(process)
    assert outcome.cell["verdict"] == "pass", outcome.output


def test_a_long_tmpdir_leaves_room_for_sockets(command):
    (long := command.folder / ("x" * 100)).mkdir()
    words = ("one_item_batch", "--backend=reference", "--workers=1", "--start-method=forkserver")
    outcome = command.run(*words, TMPDIR=str(long))
    assert outcome.cell["verdict"] == "pass", outcome.output
    assert not list(long.iterdir())


def test_a_full_tmpdir_is_a_setup_error(command):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("a small disk needs a mount namespace")
    command.add_reproducer("case", "waiting:fills_its_folder")
    (command.folder / "small").mkdir()
    script = 'mount -t tmpfs -o size=1m none small && TMPDIR=$PWD/small exec "$@"'
    run = [sys.executable, "-m", "loadercheck", "run", "case", "--reproducers=own", "--json=r.json"]
    run += ["--backend=reference", "--workers=0"]
    subprocess.run(["unshare", "-rm", "sh", "-c", script, "-", *run], cwd=command.folder)
    [cell] = json.loads((command.folder / "r.json").read_text())["cells"]
    assert cell["verdict"] == "setup-error"
    assert "small filled up" in cell["headline"]


def test_a_plain_epoch_that_only_spins_does_not_use_up_its_timeout(monkeypatch):
    monkeypatch.chdir(TARGETS)
    [cell] = matrix.plan(
        Request(names=("short_last_batch",), backends=("waiting:Spins",), workers=(0,))
    )
    spec = baselines.plain_epoch(specs.for_cell(cell, build.get(cell.recipe)), cell.adapter)
    record = supervise(spec)
    assert record.ending == "timeout"
    assert record.seconds_since_ready < spec.timeout


def test_a_second_report_of_a_workers_death_is_no_failure(command):
    outcome = command.run("killed_worker", "--backend=dying:reports_twice", "--workers=1")
    assert outcome.cell["verdict"] == "pass", outcome.output

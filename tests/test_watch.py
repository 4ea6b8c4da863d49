import re
import subprocess
import sys
from pathlib import Path

import pytest

from loadercheck.watch import job_clock, leaks, trends
from loadercheck.watch.leaks import growth

SCRIPTS = Path(__file__).parent / "targets" / "scripts.py"


def watch(command, script, *words):
    return command(
        "watch", f"--json={command.results}", *words, "--", sys.executable, SCRIPTS, script
    )


def test_the_three_streams_pass_through():
    words = [sys.executable, "-m", "loadercheck", "watch", "--", sys.executable, SCRIPTS, "echoes"]
    done = subprocess.run(words, input="in\n", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "out in\n")
    assert done.stderr.startswith("err\n\nloadercheck: ")


def test_a_start_up_and_a_quiet_spell_pass(command):
    outcome = watch(command, "warms_up_and_rests")
    assert (outcome.status, outcome.cell["verdict"]) == (0, "pass"), outcome.output


def test_a_job_that_is_well_at_the_timeout_is_stopped_and_passes(command):
    outcome = watch(command, "trains_for_ever", "--timeout=6")
    assert (outcome.status, outcome.cell["verdict"]) == (0, "pass"), outcome.output
    assert "still running at the timeout" in outcome.output
    assert command("report", command.results.rename(command.folder / "kept.json")).status == 0


@pytest.mark.parametrize(
    ("script", "verdict", "said"),
    [
        ("keeps_batches", "leak", "memory in the main process grew.*parent_memory_grows"),
        ("has_a_worker_that_grows", "leak", r"memory in process \d+ grew.*worker_memory_grows"),
        ("keeps_files", "leak", "descriptors pile up"),
        ("keeps_pools", "leak", "1 problem.*processes pile up.*early_break_leaves_workers"),
        ("ends_its_pool_early", "hang", r"next\(batches\).*early_pool_termination"),
        ("leaves_a_process", "orphan", "killed.*threading.Event"),
        ("raises", "error", "status 1: ValueError: no such split"),
        ("lacks_a_package", "setup-error", "ModuleNotFoundError"),
    ],
)
def test_finding(command, script, verdict, said):
    outcome = watch(command, script)
    assert (outcome.status, outcome.cell["verdict"]) == (1, verdict), outcome.output
    assert re.search(said, outcome.output, re.S), outcome.output


def test_a_deadlock_at_the_timeout_shows_the_workers_frame_once_and_first(command):
    outcome = watch(command, "forks_with_a_lock", "--timeout=3")
    assert outcome.cell["verdict"] == "hang", outcome.output
    assert "epoch 1\n" in outcome.output  # It was still in the job's buffer.
    report = outcome.output.partition("1 problem")[2]
    assert report.count("in read_sample") == 1
    assert report.index("in read_sample") < report.index("in forks_with_a_lock")
    assert "lock_held_across_fork" in outcome.output


def test_shared_memory_is_named_and_not_removed(command):
    outcome = watch(command, "leaves_shared_memory")
    left = Path("/dev/shm", outcome.output.split()[0])
    left.unlink()
    assert outcome.cell["verdict"] == "leak"
    assert str(left) in outcome.output


def test_the_memory_cap(command):
    outcome = watch(command, "keeps_batches", "--memory=40 MiB")
    assert outcome.cell["verdict"] == "over-budget", outcome.output


def test_a_signal_in_the_jobs_first_moment_reaches_it_too(command):
    job = "trap 'echo saved; exit' TERM; kill -TERM $PPID; while :; do :; done"
    outcome = command("watch", "--timeout=60", "--", "sh", "-c", job)
    assert (outcome.status, outcome.output.split()[0]) == (1, "saved"), outcome.output


def test_a_pin_gives_the_command_that_release(command):
    code = "import tqdm; print(tqdm.__version__)"
    outcome = command("watch", "--backend=pool", "--pin=tqdm==4.44.1", "--", "python", "-c", code)
    assert (outcome.status, outcome.output.split()[0]) == (0, "4.44.1")


def test_bisect_takes_a_command(command):
    code = "import tqdm; assert tqdm.__version__ >= '4.44.1'"
    outcome = command("bisect", "tqdm", "--bad=4.44.0", "--good=4.45.0", "--", "python", "-c", code)
    assert "first good: tqdm 4.44.1" in outcome.output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name the command after --"),
        (["python", "train.py"], "put -- before the command"),
        (["--", "no-such-program"], "is not a program"),
        (["--memory=lots", "--", "true"], "--memory takes a size"),
        (["--pid=99999999"], "there is no process"),
        (["--pid=1", "--", "true"], "--pid takes no command"),
        (["--timeout=0", "--", "true"], "--timeout takes a positive"),
    ],
)
def test_a_wrong_call(command, words, message):
    outcome = command("watch", *words)
    assert (outcome.status, message in outcome.output) == (2, True), outcome.output


@pytest.mark.parametrize(
    ("megabytes", "leaks"),
    [
        (lambda step: 500 + step, True),
        (lambda step: 500 + step // 12 * 20, True),
        (lambda step: 500 + step if step < 98 else 20, True),  # Freed as the process ends.
        (lambda step: 500 + max(step - 40, 0) * 5 if step < 88 else 20, True),  # Slow at each end.
        (lambda step: 500 + (step > 90) * 900, False),
        (lambda step: 500 + min(step, 60) * 10, False),
        (lambda step: 900 - 400 * 0.96**step, False),  # A cache that fills at random.
        (lambda step: 500 + step % 10 * 30, False),
        (lambda step: 5000 + step / 10, False),
    ],
)
def test_growth(megabytes, leaks):
    values = [int(megabytes(step) * 1e6) for step in range(100)]
    assert bool(growth({"signal": "resident memory", "values": values, "seconds": 40})) == leaks


@pytest.mark.parametrize("slowed", [range(33), range(33, 66), range(66, 100)])
def test_a_small_leak_is_seen_when_a_third_of_the_job_is_slower(slowed):
    steps = [step for step in range(100) for _ in range(2 if step in slowed else 1)]
    values = [150_000_000 + 160_000 * step for step in steps]
    assert growth({"signal": "resident memory", "values": values, "seconds": 40})


@pytest.mark.parametrize("processes", [1, 8])
def test_a_starved_jobs_time_is_what_it_ran_for(processes):
    schedules, seconds = [job_clock.Schedule() for _ in range(processes)], 0
    for look in range(81):  # Each runs for 0.05 s in every eighth look, and otherwise waits.
        for number, schedule in enumerate(schedules):
            turns = 1000 + (look + number) // 8
            schedule.update(f"{turns * 50_000_000} {turns * 1_950_000_000} {turns}", 0.25)
        seconds += job_clock.seconds_of_job(schedules, 0.25) if look > 16 else 0
    assert seconds == pytest.approx(0.4 * processes)


@pytest.mark.parametrize("readings", [8, 9, 10, 11, 12])
def test_steady_growth_is_seen_between_rare_readings(readings):
    trend = trends._Trend(trends.JOB, 0)
    for number in range(readings + 1):
        trend.add({"processes": 1 + min(2 * number, 2 * readings - 1)}, number * 0.9)
    [series] = trend.after_start_up()
    assert leaks.growth(series)

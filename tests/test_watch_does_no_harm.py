"""The same job and signals, bare and watched, give the same files, output and handler calls."""

import fcntl
import os
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import psutil
import pytest

from loadercheck.fixtures.sync import wait_until

JOB = [sys.executable, str(Path(__file__).parent / "targets" / "signalled_job.py")]
WATCH = [sys.executable, "-m", "loadercheck", "watch"]


def watch_with(change):
    """The command, with a line of Python run in it first."""
    code = f"import sys; from loadercheck import cli, watch; {change}; sys.exit(cli.main())"
    return [sys.executable, "-c", code, "watch"]


def start(folder, command, **options):
    folder.mkdir(exist_ok=True)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        command, cwd=folder, text=True, start_new_session=True, **streams | options
    )


def logs(folder):
    return {path.name: sorted(path.read_text().split()) for path in folder.glob("*.log")}


def to_the_pid(process, number):
    process.send_signal(number)


def to_the_group(process, number):
    os.killpg(process.pid, number)


def to_each_process(process, number):
    top = psutil.Process(process.pid)
    for member in [top, *top.children(recursive=True)]:
        member.send_signal(number)


def to_each_process_children_first(process, number):
    top = psutil.Process(process.pid)
    for member in [*top.children(recursive=True), top]:
        member.send_signal(number)
        time.sleep(0.05)


@pytest.mark.parametrize(
    "send", [to_the_pid, to_the_group, to_each_process, to_each_process_children_first]
)
def test_signals_arrive_once(tmp_path, send):
    numbers = [signal.SIGUSR1, signal.SIGHUP, signal.SIGINT, signal.SIGTERM]
    outcomes = []
    for name, prefix in (("bare", []), ("watched", [*WATCH, "--"])):
        folder = tmp_path / name
        process = start(folder, [*prefix, *JOB, "has_a_worker"])
        assert process.stdout.readline() == "ready\n"
        for number in numbers:
            send(process, number)
        # `watch` keeps their order, so any second copy of those comes before this one.
        process.send_signal(signal.SIGWINCH)
        wait_until(lambda folder=folder: "SIGWINCH" in logs(folder).get("main.log", ()))
        (folder / "finish").touch()
        outcomes.append((process.communicate()[0], logs(folder)))
    assert outcomes[0] == outcomes[1]
    assert len(outcomes[1][1]["main.log"]) == 5


def test_a_second_signal_reaches_the_job_like_the_first(tmp_path):
    process = start(tmp_path, [*WATCH, "--", *JOB, "has_a_worker"])
    process.stdout.readline()
    for count, send in enumerate([to_the_group, to_the_pid, to_the_pid], 1):
        send(process, signal.SIGTERM)
        process.send_signal(signal.SIGWINCH)
        wait_until(lambda count=count: len(logs(tmp_path).get("main.log", ())) >= 2 * count)
    (tmp_path / "finish").touch()
    assert process.communicate()[0] == "worker's status: 0\n"
    assert logs(tmp_path)["main.log"].count("SIGTERM") == 3


def test_the_job_starts_as_it_would(tmp_path):
    def as_nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    with open(os.devnull) as given:
        bare, watched = (
            start(tmp_path, command, preexec_fn=as_nohup, pass_fds=[given.fileno()]).communicate()[
                0
            ]
            for command in ([*JOB, "describes_itself"], [*WATCH, "--", *JOB, "describes_itself"])
        )
    assert "SigIgn" in bare
    assert watched == bare


def test_the_terminal_is_the_jobs_and_ctrl_c_arrives_once(tmp_path):
    ours, theirs = os.openpty()
    process = start(
        tmp_path,
        [*WATCH, "--", *JOB, "asks_the_terminal"],
        stdin=theirs,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    process.stdout.readline()
    os.write(ours, b"yes\n")
    assert (process.stdout.readline(), process.stdout.readline()) == ("got yes\n", "ready\n")
    os.write(ours, b"\x03")
    wait_until(lambda: len(logs(tmp_path)) == 2)
    process.send_signal(signal.SIGWINCH)
    wait_until(lambda: "SIGWINCH" in logs(tmp_path)["main.log"])
    (tmp_path / "finish").touch()
    process.communicate()
    assert logs(tmp_path) == {"main.log": ["SIGINT", "SIGWINCH"], "worker.log": ["SIGINT"]}
    os.close(ours)
    os.close(theirs)


def test_the_reader_notices_when_the_job_closes_its_output(tmp_path):
    process = start(tmp_path, [*WATCH, "--", *JOB, "closes_its_output"])
    assert process.stdout.read() == ""
    (tmp_path / "finish").touch()
    process.communicate()
    assert process.returncode == 0


SHORT_GRACE = "watch.stopping.GRACE_SECONDS = 2"


@pytest.mark.parametrize("shell", [[], ["sh", "-c", '"$@"; echo unreached', "sh"]])
def test_a_save_may_take_longer_than_the_grace(tmp_path, shell):
    command = [*watch_with(SHORT_GRACE), "--timeout=4", "--", *shell, *JOB, "saves_slowly"]
    process = start(tmp_path, command)
    report = process.communicate()[1]
    assert (process.returncode, "killed" in report) == (0, False), report
    assert len((tmp_path / "checkpoint").read_text().split()) == 40


def test_a_job_that_only_goes_on_printing_is_killed_and_that_is_said(tmp_path):
    command = [*watch_with(SHORT_GRACE), "--timeout=4", "--", *JOB, "ignores_the_request"]
    with open(tmp_path / "output", "w") as output:
        process = start(tmp_path, command, stdout=output)
    report = process.communicate()[1]
    assert (process.returncode, "had to be killed" in report) == (1, True), report


def test_a_failure_of_ours_leaves_the_job_and_its_signals_alone(tmp_path):
    broken = watch_with("watch.trends.Trends.sample = None")
    process = start(tmp_path, [*broken, "--", *JOB, "has_a_worker"])
    process.stdout.readline()
    assert "the job goes on" in process.stderr.readline() + process.stderr.readline()
    process.terminate()
    wait_until(lambda: logs(tmp_path) == {"main.log": ["SIGTERM"]})
    (tmp_path / "finish").touch()
    assert process.communicate()[0] == "worker's status: 0\n"


def test_the_job_outlives_a_watch_that_is_killed(tmp_path):
    process = start(tmp_path, [*WATCH, "--", *JOB, "has_a_worker"])
    process.stdout.readline()
    process.kill()
    process.wait()
    (tmp_path / "finish").touch()
    assert process.communicate() == ("worker's status: 0\n", "")


def test_there_is_no_temporary_file_to_lose(tmp_path):
    variables = {**os.environ, "TMPDIR": str(tmp_path)}
    process = start(tmp_path, [*WATCH, "--", "ls", "-A"], env=variables)
    assert process.communicate()[0] == ""


def test_an_orphan_that_works_is_named_and_left_alone(tmp_path):
    upload = "until [ -e finish ]; do sleep 0.2; done; echo uploaded"
    process = start(tmp_path, [*WATCH, "--", "sh", "-c", f"setsid sh -c '{upload}' &"])
    assert process.wait() == 1
    (tmp_path / "finish").touch()
    output, report = process.communicate()
    assert (output, "and still run" in report) == ("uploaded\n", True), report

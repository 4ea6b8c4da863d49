"""A cell that is forked from a template is as fresh, and as contained, as one that is started."""

import shlex
import signal
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from loadercheck.environments import build
from loadercheck.fixtures.sync import wait_until
from loadercheck.plan import matrix
from loadercheck.plan.options import Request
from loadercheck.run import specs
from loadercheck.run.judge import judge
from loadercheck.runtime import procfs
from loadercheck.supervisor import launch

ADAPTER = "templates:Adapter"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "targets"))
    monkeypatch.setenv("TRACES", str(tmp_path / "traces"))
    [cell] = matrix.plan(Request(names=("one_item_batch",), backends=("pool",), workers=(0,)))

    def run(function, warm=True):
        spec = specs.for_cell(cell, build.get(cell.recipe))
        own = {"adapter": ADAPTER, "function": function, "evidence": []}
        spec = replace(spec, settings=spec.settings | own)
        return launch.supervise_next(spec, ADAPTER if warm else "")

    yield run
    launch.dismiss()


@pytest.mark.parametrize("shared_shm", ["", "1"])
def test_a_cell_inherits_the_imports_and_nothing_of_the_cell_before(
    run, tmp_path, monkeypatch, shared_shm
):
    monkeypatch.setenv("LOADERCHECK_SHARED_SHM", shared_shm)
    first = run("templates:make_a_mess")
    pids = [int(word) for word in (tmp_path / "traces").read_text().split() if word.isdigit()]
    assert not any(map(procfs.alive, pids))
    second = run("templates:look_around")
    assert (judge(first).verdict, judge(second).verdict) == ("error", "pass")
    assert first.shm_left
    assert first.notes[:2] == second.notes[:2]
    assert second.notes[1] == "['settings', 'as imported']"
    assert not set(first.notes[2:]) & set(second.notes[2:])


@pytest.mark.parametrize(
    ("case", "verdict", "words"),
    [
        ("hang_at_exit", "hang", "at interpreter exit"),
        ("daemonise", "orphan", "1 process(es) outlived"),
        ("allocate_in_a_child", "over-budget", "over its cap"),
        ("segfault", "crash", "in segfault"),
        ("leave_shared_memory", "leak", "1 shared-memory file"),
        ("raise_in_finalizer", "error", "only printed"),
    ],
)
def test_a_fault_is_found_and_does_not_reach_the_next_cell(run, case, verdict, words):
    faulty, healthy = run(f"misbehaviour:{case}"), run("misbehaviour:nothing")
    assert (faulty.warm, healthy.warm) == (True, True)
    assert (judge(faulty).verdict, judge(healthy).verdict) == (verdict, "pass")
    assert words in judge(faulty).diagnosis


@pytest.mark.parametrize("shared_shm", ["", "1"])
def test_cold_cells_share_a_supervisor_and_nothing_else(run, monkeypatch, shared_shm):
    monkeypatch.setenv("LOADERCHECK_SHARED_SHM", shared_shm)
    assert run("templates:make_a_mess", warm=False).shm_left
    [supervisor] = (child for child in psutil.Process().children() if is_supervisor(child))
    descriptors = supervisor.num_fds()
    assert judge(run("templates:look_around", warm=False)).verdict == "pass"
    assert (supervisor.children(), supervisor.num_fds()) == ([], descriptors)


def is_supervisor(process):
    return "loadercheck.supervisor" in procfs.command(process.pid)


@pytest.mark.parametrize("made", ["a thread", "a pipe", "a lock", "a process"])
def test_what_a_fork_would_lose_or_share_makes_a_backend_start_cold(run, monkeypatch, made):
    monkeypatch.setenv("ON_IMPORT", made)
    record = run("templates:look_around")
    assert (record.warm, judge(record).verdict) == (False, "pass")


@pytest.mark.parametrize(("made", "warm"), [("a lock", True), ("a thread", False)])
def test_an_adapter_may_share_what_its_import_opens_but_not_lose_it(run, monkeypatch, made, warm):
    monkeypatch.setenv("ON_IMPORT", made)
    monkeypatch.setenv("SHARES_IMPORTS", "")
    assert run("templates:look_around").warm == warm


@pytest.mark.parametrize(
    ("made", "verdict"), [("a printed error", "error"), ("an error", "setup-error")]
)
def test_a_fault_of_the_import_shows_in_every_cell(run, monkeypatch, made, verdict):
    monkeypatch.setenv("ON_IMPORT", made)
    records = [run("misbehaviour:nothing", warm) for warm in (True, True, False)]
    assert [judge(record).verdict for record in records] == [verdict] * 3


@pytest.mark.parametrize("warm", [True, False])
def test_what_the_imports_hold_is_finalized_at_exit(run, warm):
    assert "KeyError" in run("templates:leave_a_finalizer", warm).printed_error


def test_memory_counts_the_same_warm_and_cold(run, monkeypatch):
    monkeypatch.setenv("ON_IMPORT", "a table")
    warm, cold = (run("templates:write_to_the_table", warm) for warm in (True, False))
    assert warm.warm
    assert warm.peak_bytes == pytest.approx(cold.peak_bytes, rel=0.1)
    assert warm.peak_bytes > 200 << 20


def test_a_template_that_has_died_is_no_verdict_and_is_replaced(run):
    template = psutil.Process(int(run("templates:look_around").notes[0]))
    template.kill()
    verdicts = [judge(run("templates:look_around")).verdict for _ in range(2)]
    assert verdicts == ["setup-error", "pass"]


def test_proofs_and_a_users_code_start_cold(tmp_path):
    def starts(**asked):
        return {cell.starts_warm for cell in matrix.plan(Request(**asked))}

    assert starts(backends=("reference", "torch")) == {True}
    assert starts(prove=True) == starts(backends=("mine:Loader",)) == starts(cold=True) == {False}
    assert starts(dataset="mine:dataset") == {False}


def test_cold_is_kept_in_the_command_that_runs_a_cell_again(command):
    words = ("short_last_batch", "--backend=faulty", "--workers=2")
    warm, cold = command.run(*words).cell, command.run(*words, "--cold").cell
    assert warm["headline"] == cold["headline"]
    assert shlex.split(cold["command"]) == [*shlex.split(warm["command"]), "--cold"]


@pytest.mark.parametrize("jobs", [0, 2])
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_no_template_outlives_the_run(command, tmp_path, stop, jobs):
    (tmp_path / "tmp").mkdir()
    words = ("killed_worker", "one_item_batch", "--backend=pool", "--workers=2", f"-n{jobs}")
    process = command.start("run", *words, TMPDIR=str(tmp_path / "tmp"))
    wait_until(lambda: list(tmp_path.glob("tmp/*/after-imports")) or process.poll() is not None)
    tree = psutil.Process(process.pid).children(recursive=True)
    assert any("loadercheck.child" in procfs.command(member.pid) for member in tree)
    process.send_signal(stop)
    command.finish(process)
    assert wait_until(lambda: not any(procfs.alive(member.pid) for member in tree), 30)
    assert not list(tmp_path.glob("tmp/*"))

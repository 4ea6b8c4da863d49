"""An instrument that reads nothing gives no pass."""

import ctypes.util
import os

import pytest

from loadercheck.fixtures import allocator
from loadercheck.fixtures.leaks import assert_no_growth
from loadercheck.runtime import procfs
from loadercheck.verdicts import SetupError

JEMALLOC = ctypes.util.find_library("jemalloc")


@pytest.mark.skipif(not JEMALLOC, reason="needs libjemalloc2")
def test_under_jemalloc_leaks_are_found_and_the_reference_has_none(command):
    names = ("delivered_batches_kept", "parent_memory_grows")
    outcome = command.run(*names, "--backend=reference,faulty", "--workers=0", LD_PRELOAD=JEMALLOC)
    assert [cell["verdict"] for cell in outcome.cells] == ["pass", "leak"] * 2, outcome.output
    assert outcome.status == 0


def test_a_counter_that_stands_still_is_not_trusted(monkeypatch):
    for name in ("_mallinfo", "_jemalloc"):
        monkeypatch.setattr(allocator, name, lambda *args: lambda: 1024)
    monkeypatch.setattr(allocator, "counter", allocator.counter.__wrapped__)
    monkeypatch.setattr("gc.freeze", lambda: None)
    with pytest.raises(SetupError, match="native memory could not be judged"):
        assert_no_growth(lambda: None, rounds=6)


@pytest.mark.parametrize("hidden", [["smaps_rollup"], ["smaps_rollup", "smaps"]])
def test_memory_is_read_from_what_proc_has(monkeypatch, hidden):
    read = procfs.read
    monkeypatch.setattr(procfs, "read", lambda pid, name: "" if name in hidden else read(pid, name))
    before = procfs.tree_memory([os.getpid()])
    ballast = b"x" * (100 << 20)
    assert procfs.tree_memory([os.getpid()]) - before == pytest.approx(len(ballast), rel=0.2)

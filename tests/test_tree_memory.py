"""A tree's memory is read one process at a time, while the tree changes."""

import multiprocessing
import os
import signal

from loadercheck.runtime import procfs

SHARED = 200 << 20


def test_workers_that_exit_during_a_reading_do_not_put_the_tree_over_its_limit(monkeypatch):
    ballast = b"x" * SHARED
    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=signal.pause, daemon=True) for _ in range(4)]
    for worker in workers:
        worker.start()
    by_pid = {worker.pid: worker for worker in workers}
    pids, read = [*by_pid, os.getpid()], procfs.mapped
    limit = procfs.tree_memory(pids) + len(ballast) // 2

    def read_and_end(pid):
        fields = read(pid)
        if pid in by_pid:
            by_pid[pid].kill()
            by_pid[pid].join()
        return fields

    monkeypatch.setattr(procfs, "mapped", read_and_end)
    assert SHARED <= procfs.tree_memory(pids, reread_above=limit) <= limit

"""Loops that end before their epoch does."""

import gc
import math
import multiprocessing
import signal
import time

import numpy as np

from loadercheck.fixtures.sync import wait_until
from loadercheck.runtime import procfs


def amid_large_batches(backend):
    # A batch is far larger than a pipe, so some worker is nearly always sending one.
    loader = backend.loader([np.zeros(1 << 16)] * 64, batch_size=4)
    for _ in range(30):
        assert next(iter(loader)).shape == (4, 1 << 16)
        gc.collect()  # A terminated pool keeps its undelivered batches in a cycle.


def _spin(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        pass


def _start_slowly():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # So an early exit waits forever.
    modules = []
    for _ in range(20):
        modules.append(b"x" * 2**20)
        _spin(0.05)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pause()


def while_a_worker_starts(backend):
    worker = multiprocessing.Process(target=_start_slowly, daemon=True)
    worker.start()
    ignored = 1 << (signal.SIGTERM - 1)
    wait_until(lambda: int(procfs.status(worker.pid)["SigIgn"], 16) & ignored)


def while_a_worker_spins(backend):
    multiprocessing.Process(target=_spin, args=(math.inf,), daemon=True).start()

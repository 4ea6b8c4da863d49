"""Loaders that take their time, or all of it."""

import multiprocessing
import os
import signal
import threading
import time
from pathlib import Path

from loadercheck.runtime import procfs


def bounded_join(backend):
    """As torch's iterator does when a worker is slow to end."""
    thread = threading.Thread(target=threading.Event().wait, daemon=True)
    thread.start()
    thread.join(5)


def polls_forever(backend):
    while True:
        time.sleep(0.1)


def short_wait(backend):
    Path(os.environ["MARK"]).touch()
    for _ in range(15):
        time.sleep(0.1)


def fills_its_folder(backend):
    with open(Path(os.environ["TMPDIR"], "ballast"), "wb") as file:
        file.write(bytes(2 << 20))


class Spins:
    def __init__(self, dataset, batch_size):
        pass

    def __iter__(self):
        while procfs.alive(os.getpid()):
            pass


class Blocks(Spins):
    def __iter__(self):
        self.await_a_batch()

    def await_a_batch(self):
        threading.Event().wait()


class BlocksElsewhere(Spins):
    def __iter__(self):
        threading.Event().wait()


def joins_idle_workers_in_turn(backend):
    """As the collector does when it finalizes the iterators of two dropped loaders together."""
    workers = [multiprocessing.Process(target=signal.pause, daemon=True) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(5)


def floods_slowly(backend):
    """As a writer that a starved supervisor holds up: it uses no CPU, and is not stuck."""
    for _ in range(10):
        os.write(1, bytes(1 << 16))
        time.sleep(0.5)


def warns_forever(backend):
    while True:
        print("still waiting for a batch", flush=True)
        time.sleep(0.1)

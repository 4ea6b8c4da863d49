"""Leaving an epoch does not deadlock when a worker is just sending its batch.

`Pool.terminate()` kills a worker that holds the lock of the results, and then waits for a thread
that needs that lock.
"""

import gc
import os
import sys
from multiprocessing.process import BaseProcess
from multiprocessing.queues import SimpleQueue
from typing import Any
from unittest.mock import patch

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import take
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.sync import Flag, wait_until


class Race(Numbered):
    """Forces: the parent decides to terminate, a worker starts to send, the worker is killed.

    The waits are bounded, since a loader that lets its workers finish is right.
    """

    def __init__(self, workers: int) -> None:
        super().__init__(1 + workers)
        self.parent, self.reading = os.getpid(), [Flag() for _ in range(workers)]
        self.terminating, self.sending, self.killed = Flag(), Flag(), Flag()

    def __getitem__(self, index: Any) -> Array:
        if index and os.getpid() != self.parent and self.reading[index - 1].set():
            self.terminating.wait(2)
        return super().__getitem__(index)


@reproducer(
    report="https://github.com/python/cpython/issues/96995",
    kind="lifetime",
    min_workers=1,
    start_methods="fork",  # The workers have to inherit the patches.
    kills=True,
    timeout=30,
    memory="100 MiB",
)
def terminated_while_sending(backend: Backend) -> None:
    race, put, terminate = Race(backend.workers), SimpleQueue.put, BaseProcess.terminate

    def put_late(queue: Any, item: Any) -> None:
        if os.getpid() != race.parent and race.terminating.is_set():
            with queue._wlock:  # Halfway through sending.
                race.sending.set()
                Flag().wait(10)
        elif item is None and sys._getframe(1).f_code.co_name == "_handle_tasks":
            race.killed.wait(2)  # The last message of the thread that hands out tasks.
        put(queue, item)

    def terminate_a_sender(worker: BaseProcess) -> None:
        race.terminating.set()
        race.sending.wait(1)
        terminate(worker)
        race.killed.set()

    with patch.object(SimpleQueue, "put", put_late):
        batches = iter(backend.unpatched().loader(race, batch_size=1))
        take(batches)
        # An idle worker would hold up the parent, until the other thread had sent its message.
        wait_until(lambda: all(flag.is_set() for flag in race.reading), 2)
        with patch.object(BaseProcess, "terminate", terminate_a_sender):
            del batches
            gc.collect()

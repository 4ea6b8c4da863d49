"""After a worker's death has reached the caller, the script can exit.

`ProcessPoolExecutor` fails its futures one by one. The first error makes `map` cancel the rest,
the executor's thread dies on a cancelled one, and nobody stops the other workers.
"""

import os
import signal
from concurrent.futures import Future
from typing import Any
from unittest.mock import patch

from loadercheck import Backend, Unsupported, reproducer
from loadercheck.fixtures.checks import assert_each_once, samples_of
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.faults import healthy_epoch
from loadercheck.fixtures.sync import Flag, await_quiet


class FirstReadKills(Numbered):
    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.parent, self.killed = os.getpid(), Flag()

    def __getitem__(self, index: Any) -> Array:
        sample = super().__getitem__(index)
        if os.getpid() != self.parent and not self.killed.is_set():
            if index == 0:
                await_quiet([self.parent])  # It has asked for its batches by then.
                self.killed.set()
                os.kill(os.getpid(), signal.SIGKILL)
            Flag().wait(1)  # So that the later batches stay pending.
        return sample


@reproducer(
    report="https://github.com/python/cpython/pull/108974",
    kind="errors",
    min_workers=2,
    kills=True,
    timeout=30,
    memory="100 MiB",
)
def cancelled_after_worker_died(backend: Backend) -> None:
    healthy_epoch(backend)
    dataset, set_exception = FirstReadKills(16), Future.set_exception

    def let_the_caller_run(future: Any, error: BaseException) -> None:
        set_exception(future, error)
        await_quiet([os.getpid()])

    # It stays, for the executor's thread goes on after the caller has had its error.
    patch.object(Future, "set_exception", let_the_caller_run).start()
    try:
        samples = samples_of(backend.unpatched().loader(dataset, batch_size=1))
    except Exception:
        if not dataset.killed.is_set():
            raise
        return
    assert_each_once(samples, dataset)
    if not dataset.killed.is_set():
        raise Unsupported("the loader has no worker process to kill", lacks="processes")

"""When a worker is killed, the caller gets an error, or else every sample all the same.

The kernel kills a worker when memory runs out. A pool that only replaces it waits forever for
the batch that it had.
"""

import os
import signal
from typing import Any

from loadercheck import Backend, Unsupported, reproducer
from loadercheck.fixtures.checks import assert_each_once, samples_of
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.faults import healthy_epoch
from loadercheck.fixtures.sync import Flag


class KillsItsWorker(Numbered):
    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.parent, self.killed = os.getpid(), Flag()

    def __getitem__(self, index: Any) -> Array:
        if index == 21 and os.getpid() != self.parent and self.killed.set():
            os.kill(os.getpid(), signal.SIGKILL)
        return super().__getitem__(index)


@reproducer(
    report="https://github.com/python/cpython/issues/96062",
    kind="errors",
    min_workers=1,
    kills=True,
    timeout=20,
    memory="100 MiB",
)
def killed_worker(backend: Backend) -> None:
    healthy_epoch(backend)
    dataset = KillsItsWorker(64)
    try:
        samples = samples_of(backend.loader(dataset, batch_size=4))
    except Exception:
        if not dataset.killed.is_set():
            raise
        return
    assert_each_once(samples, dataset)
    if not dataset.killed.is_set():
        raise Unsupported("the loader has no worker process to kill", lacks="processes")

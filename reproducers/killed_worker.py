"""When a worker is killed, the caller gets an error, or else every sample all the same.

The kernel kills a worker when memory runs out. A pool that only replaces it waits forever for
the batch that it had.
"""

import os
import signal
from contextlib import suppress
from typing import Any

from loadercheck import Backend, Unsupported, reproducer
from loadercheck.fixtures.checks import assert_each_once, samples_of
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.faults import healthy_epoch
from loadercheck.fixtures.sync import Flag, await_quiet, scratch


class KillsItsWorker(Numbered):
    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.parent, self.killed, self.victim = os.getpid(), Flag(), scratch() / "pid"

    def __getitem__(self, index: Any) -> Array:
        if index == 21 and os.getpid() != self.parent and self.killed.set():
            # A batch that is still on its way can fail with its sender, and so give the error.
            await_quiet([self.parent])
            self.victim.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return super().__getitem__(index)

    def await_death(self) -> None:
        if self.victim.exists():
            with suppress(ChildProcessError):  # Reaped already, or a fork server's child.
                os.waitid(os.P_PID, int(self.victim.read_text()), os.WEXITED | os.WNOWAIT)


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
        try:
            samples = samples_of(backend.loader(dataset, batch_size=4))
        finally:
            # A worker's connections break before SIGCHLD comes, and torch raises for both.
            dataset.await_death()
    except Exception:
        if not dataset.killed.is_set():
            raise
        return
    assert_each_once(samples, dataset)
    if not dataset.killed.is_set():
        raise Unsupported("the loader has no worker process to kill", lacks="processes")

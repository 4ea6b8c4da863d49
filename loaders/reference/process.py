"""One worker process as the parent sees it, and how it ends."""

from __future__ import annotations

import os
import signal
import time
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple

from .channel import Channel
from .transport import Unpacker

_STATUS_LOST = 1 << 16  # No real exit status is this large.


class Answer(NamedTuple):
    """A worker's message. It names its task, so that it cannot pass for the answer to another."""

    kind: int
    run: int
    number: int
    content: Any


class WorkerProcess:
    """Any method may be called again, and on a process that was never started."""

    process: Any = None

    def __init__(self, worker_id: int, channel: Channel, lifeline: Any, unpacker: Unpacker) -> None:
        self.id, self.channel, self.lifeline, self.unpacker = worker_id, channel, lifeline, unpacker
        self.ready = False
        self.unanswered = 0
        self.answers: deque[Answer] = deque()

    @property
    def name(self) -> str:
        return f"worker {self.id} (pid {self.process.pid})"

    def exit_status(self) -> int | None:
        """Return the exit status, or None if the process is running."""
        status: int | None = self.process.exitcode
        if status is None:
            # Where SIGCHLD is ignored the kernel keeps no status. multiprocessing would take the
            # process to be alive for ever, and keep its descriptors.
            try:
                os.kill(self.process.pid, 0)
            except ProcessLookupError:
                self.process.join(0.05)  # A fork server reports the status a moment later.
                status = self.process.exitcode
                if status is None and self.process._popen.method != "forkserver":
                    status = self.process._popen.returncode = _STATUS_LOST
        return status

    def describe_exit(self) -> str:
        status = self.exit_status()
        if status is None:
            return "closed its connection"
        if status == _STATUS_LOST:
            return "ended unexpectedly"
        if status >= 0:
            return f"exited unexpectedly with status {status}"
        names = {int(each): each.name for each in signal.Signals}
        hint = ", perhaps for want of memory" if status == -signal.SIGKILL else ""
        return f"was killed by signal {-status} ({names.get(-status, 'unnamed')}){hint}"

    def end(self, deadline: float) -> None:
        """Wait for the process until `deadline`, kill it if need be, and free what it used."""
        with suppress(ValueError):  # multiprocessing's word for a process that is closed already.
            if self.process is not None and self.process.pid is not None:
                self.process.join(max(deadline - time.monotonic(), 0))
                if self.exit_status() is None:
                    self.process.kill()
                    self.process.join()
                while self.exit_status() is None:  # Another thread is collecting the status.
                    time.sleep(0.001)
                self.process.close()
        self.channel.socket.close()
        self.lifeline.close()


def stop_workers(workers: list[WorkerProcess], grace: float) -> None:
    """Stop the workers, by force after `grace` seconds or when the wait is interrupted."""
    try:
        _stop(workers, grace)
    except BaseException:
        _stop(workers, 0)
        raise


def _stop(workers: list[WorkerProcess], grace: float) -> None:
    for worker in list(workers):
        worker.channel.hang_up()
    deadline = time.monotonic() + grace
    for worker in list(workers):
        worker.end(deadline)
    workers.clear()

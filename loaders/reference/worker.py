"""The life of a worker process."""

from __future__ import annotations

import gc
import os
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from typing import Any

from . import inherit
from .channel import Channel
from .errors import Courier, add_note
from .fetch import Fetcher, Identity, WorkerInfo, name_samples
from .job import Job, Kind, Task
from .memory import keep_freed_memory
from .transport import Packer

# A worker first says READY or BROKEN, and then answers each task in turn with BATCH or ERROR.
READY, BROKEN, BATCH, ERROR = range(4)


class Worker:
    """Made in the parent, run in the child."""

    packer_class = Packer

    def __init__(
        self, worker_id: int, transfer: inherit.JobTransfer, seed: int, epoch: int
    ) -> None:
        self.id = worker_id
        self.transfer = transfer
        self.seed, self.epoch = seed, epoch
        self.courier = Courier()
        self.task, self.unanswered = Task(-1, seed, epoch, -1, ()), 0
        self.answers: list[Any] = []

    def run(self, end: socket.socket, lifeline: socket.socket, files: dict[int, Any]) -> None:
        self.die_with_parent(lifeline)
        self.set_signals()
        gc.freeze()  # Or the collector would copy the parent's pages and finalise its garbage.
        keep_freed_memory()
        self.channel = Channel(end, blocking=True)
        self.packer = self.packer_class()
        with suppress(EOFError, ConnectionError):  # The parent hangs up to stop us.
            try:
                self.reopen_files(files)
                fetcher = self.prepare(self.transfer.open())
            except BaseException as error:
                self.report_broken(error)
                return
            self.send(READY)
            while True:
                (tasks, returned), _ = self.channel.receive()
                self.packer.take_back(returned)
                self.unanswered = len(tasks)
                for self.task in map(Task._make, tasks):
                    self.unanswered -= 1
                    self.answer(fetcher, self.task)

    def die_with_parent(self, lifeline: socket.socket) -> None:
        inherit.die_when_closed(lifeline.fileno())

    def set_signals(self) -> None:
        """Leave Ctrl-C to the parent, and run none of its handlers, such as one that saves."""
        signal.set_wakeup_fd(-1)
        if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
            # Not SIG_IGN, which the programs that a dataset starts would inherit.
            signal.signal(signal.SIGINT, lambda *_: None)
            signal.siginterrupt(signal.SIGINT, False)
            os.register_at_fork(
                after_in_child=partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
            )
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])

    def reopen_files(self, files: dict[int, Any]) -> None:
        inherit.reopen(files)

    def prepare(self, job: Job) -> Fetcher:
        self.courier = job.courier_class()
        if "torch" in sys.modules:  # OpenMP's pool does not survive a fork, and cores are few.
            sys.modules["torch"].set_num_threads(1)
        info = WorkerInfo(self.id, job.num_workers, job.rank, job.world_size, job.dataset)
        Identity.of_process = None if job.kind is Kind.STRIDED else info
        Identity.of_call.set(Identity.of_process)
        fetcher = job.fetcher_class(job, self.id, self.packer.allocate)
        fetcher.initialise(self.seed, self.epoch)
        return fetcher

    def send(self, kind: int, content: Any = None, fd: int | None = None) -> None:
        self.answers.append((kind, self.task.run, self.task.number, content))
        if fd is not None or not self.unanswered:
            answers, self.answers = self.answers, []
            self.channel.send(answers, fd)

    def report_broken(self, error: BaseException) -> None:
        add_note(error, f"while starting worker {self.id}")
        self.send(BROKEN, self.courier.pack(error, self.name))

    def report_error(self, error: BaseException) -> None:
        self.send(ERROR, self.courier.pack(error, self.name))

    def report_unsendable(self, error: Exception, task: Task) -> None:
        what = name_samples(task.indices) if len(task.indices) else f"batch {task.number}"
        add_note(error, f"while sending {what} from a worker")
        self.report_error(error)

    @property
    def name(self) -> str:
        return f"worker {self.id} (pid {os.getpid()})"

    def answer(self, fetcher: Fetcher, task: Task) -> None:
        self.packer.discard()
        try:
            batch = fetcher.fetch(task)
        except BaseException as error:
            self.report_error(error)
            return
        try:
            packed, fd = self.packer.pack(batch)
        except Exception as error:
            self.report_unsendable(error, task)
            return
        self.send(BATCH, tuple(packed), fd)

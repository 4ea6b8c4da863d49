"""The life of a worker process."""

from __future__ import annotations

import gc
import os
import signal
import socket
import sys
from contextlib import suppress
from typing import Any

from . import inherit, torch_worker
from .channel import Channel
from .errors import Courier, add_note
from .fetch import Fetcher, Identity, WorkerInfo, name_samples
from .generators import entropy
from .job import Job, Kind, Signal, Task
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
        self.task = Task(-1, seed, epoch, -1, ())

    def run(self, end: socket.socket, lifeline: socket.socket, files: dict[int, Any]) -> None:
        self.die_with_parent(lifeline)
        self.set_signals()
        self.freeze_inherited_objects()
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
                (task, returned), _ = self.channel.receive()
                self.packer.take_back(returned)
                self.task = Task(*task)
                self.answer(fetcher, self.task)

    def die_with_parent(self, lifeline: socket.socket) -> None:
        inherit.die_when_closed(lifeline.fileno())

    def set_signals(self) -> None:
        """Leave Ctrl-C to the parent, and run none of its handlers, such as one that saves."""
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])

    def freeze_inherited_objects(self) -> None:
        """Keep the collector from copying the parent's pages and finalising its garbage."""
        gc.freeze()

    def reopen_files(self, files: dict[int, Any]) -> None:
        if files:
            inherit.reopen(files)

    def limit_threads(self) -> None:
        """OpenMP's pool does not survive a fork, and the workers already fill the cores."""
        if "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(1)

    def prepare(self, job: Job) -> Fetcher:
        self.courier = job.courier_class()
        self.limit_threads()
        info = WorkerInfo(self.id, job.num_workers, job.rank, job.world_size, job.dataset)
        Identity.of_process = None if job.kind is Kind.STRIDED else info
        Identity.of_call.set(Identity.of_process)
        self.initialise(job)
        # Only now, so that it finds the generators that worker_init_fn gave the dataset.
        return job.fetcher_class(job, self.id, self.packer.allocate)

    def initialise(self, job: Job) -> None:
        # A stream is not told, since it would divide itself a second time.
        if job.kind is Kind.MAP:
            key = entropy(self.seed, self.epoch, job.rank, ("worker", self.id))
            torch_worker.announce(job, self.id, int.from_bytes(key[:7], "little"))
        if job.worker_init_fn is not None:
            seeder = job.seeder_class()
            seeder.seed(seeder.key(self.seed, self.epoch, job.rank, ("init", self.id)))
            job.worker_init_fn(self.id)

    def send(self, kind: int, content: Any = None, fd: int | None = None) -> None:
        self.channel.send((kind, self.task.run, self.task.number, content), fd)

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
            batch: Any | Signal = fetcher.fetch(task)
        except BaseException as error:
            self.report_error(error)
            return
        try:
            packed, fd = self.packer.pack(batch)
        except Exception as error:
            self.report_unsendable(error, task)
            return
        self.send(BATCH, tuple(packed), fd)

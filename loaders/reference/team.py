"""The parent's side of a set of workers: start them, exchange messages with them, stop them."""

from __future__ import annotations

import os
import select
import signal
import threading
import time
import weakref
from contextlib import suppress
from multiprocessing import util
from typing import Any, Sequence

from . import inherit
from .channel import Channel, socket_pair
from .errors import UnreadableBatch
from .job import Job, Task
from .process import Answer, WorkerProcess, stop_workers
from .transport import Packed, Unpacker
from .worker import BATCH, BROKEN, READY, Worker

# A child of the dataset's may hold a dead worker's socket open, so we also look at this interval.
_LOOK_EVERY = 0.2
# On a busy machine the exit status can come well after the socket has closed.
_STATUS_WITHIN = 5
_parent_ends: weakref.WeakSet[Any] = weakref.WeakSet()


def _close_parent_ends() -> None:
    """A copy of a lifeline in any forked process would keep its worker alive."""
    for end in list(_parent_ends):
        end.close()


os.register_at_fork(after_in_child=_close_parent_ends)


class WorkersStopped(Exception):
    """The team was stopped while an iterator was using it."""


class WorkerTimeout(TimeoutError, RuntimeError):
    """A batch took longer than `timeout`. Code written for DataLoader catches RuntimeError."""


class Team:
    """Workers that serve one iterator at a time. Dropping the team stops them."""

    unpacker_class = Unpacker
    # Seconds to finish a batch in, because a worker that is killed may be holding a shared lock.
    grace = 0.5

    def __init__(self, job: Job, context: Any, worker_class: type[Worker]) -> None:
        self.job, self.context, self.worker_class = job, context, worker_class
        self.courier = job.courier_class()
        self.workers: list[WorkerProcess] = []
        self.last_used = time.monotonic()
        self._by_fd: dict[int, WorkerProcess] = {}
        self._poll = select.poll()
        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._starting = self._stopped = False
        # Unlike weakref.finalize, this is skipped in a forked child, and at exit it runs before
        # multiprocessing waits for its processes.
        util.Finalize(self, stop_workers, (self.workers, self.grace), exitpriority=10)

    @property
    def running(self) -> bool:
        return not self._stopped and self._pid == os.getpid()

    def start(self, seed: int, epoch: int) -> None:
        method = self.context.get_start_method()
        inherit.start_helpers(method)
        files = inherit.readable_files() if method == "fork" else {}
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [])
        # Not `finally`, whose own lines an interrupt could skip.
        try:
            self._starting = True
            # Workers inherit the mask, so Ctrl-C cannot reach one before it chooses to ignore it.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            for worker_id in range(self.job.num_workers):
                if self.running:
                    self._start_worker(worker_id, seed, epoch, files)
            self._starting = False
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            if not self.running:
                self.stop()
        except BaseException:
            self._starting = False
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            self.stop()
            raise

    def _start_worker(self, worker_id: int, seed: int, epoch: int, files: dict[int, Any]) -> None:
        near, far = socket_pair()
        # Not a Pipe, which keeps its number until after closing it. A child that another thread
        # forked at that moment would close whatever had been given the number since.
        watched, lifeline = socket_pair()
        with far, watched, inherit.JobTransfer(self.job) as transfer:
            _parent_ends.update([near, lifeline])
            channel = Channel(near, blocking=False)
            worker = WorkerProcess(worker_id, channel, lifeline, self.unpacker_class())
            self.workers.append(worker)  # Before it starts, so that stop() cannot miss it.
            main = self.worker_class(worker_id, transfer, seed, epoch).run
            worker.process = self.context.Process(
                target=main, args=(far, watched, files), daemon=True
            )
            worker.process.start()
        self._by_fd[near.fileno()] = worker
        self._poll.register(near, select.POLLIN)

    def stop(self) -> None:
        """Stop the workers. A later call finishes what an interrupted one left."""
        if self._pid != os.getpid():
            return
        self._stopped = True
        if self._starting:
            return  # This is a signal handler inside start(), which will call again.
        for worker in list(self.workers):
            worker.channel.hang_up()  # This also wakes a thread that is waiting with the lock.
        with self._lock:
            self._by_fd.clear()
            stop_workers(self.workers, self.grace)

    def stop_if_idle(self) -> bool:
        """Stop, unless another thread is waiting for a batch. Say whether the team has stopped."""
        if self._lock.acquire(timeout=0.01):
            try:
                self.stop()
            finally:
                self._lock.release()
        return not self.running

    def worker_for(self, task: Task) -> WorkerProcess:
        if not self.running:
            raise WorkersStopped
        return self.workers[task.worker]

    def submit(self, *tasks: Task) -> None:
        """Send tasks of one worker's, which it will answer in one message if it can."""
        with self._lock:
            worker = self.worker_for(tasks[0])
            self._drop_stale(worker, tasks[0])
            worker.unanswered += len(tasks)
            try:
                worker.channel.send((list(map(tuple, tasks)), worker.unpacker.returned()))
            except ConnectionError:
                return  # Waiting for the answer will show why it has gone.
            if worker.channel.unsent:
                self._poll.modify(worker.channel.socket, select.POLLIN | select.POLLOUT)

    def collect(self, task: Task, timeout: float) -> tuple[Any, BaseException | None]:
        """Return the batch for `task`, or the error in its place. What this raises is fatal."""
        with self._lock:
            worker = self.worker_for(task)
            self.last_used = started = time.monotonic()
            if worker.answers:
                self.receive(0)  # A death is reported at once, however many batches are waiting.
            while not self._drop_stale(worker, task):
                self._wait(worker, started, timeout)
            self.check_answer(worker.answers[0], task)
            kind, _, _, content = worker.answers.popleft()
            if kind != BATCH:
                return None, self.courier.unpack(content)
            try:
                return worker.unpacker.unpack(Packed(*content)), None
            except Exception as error:
                failure = UnreadableBatch(f"batch {task.number} cannot be unpickled: {error!r}")
                failure.__cause__ = error.with_traceback(None)
                return None, failure

    def first_answered(self, tasks: Sequence[Task], timeout: float) -> Task:
        """Wait until one of `tasks`, which are all that are outstanding, can be collected."""
        with self._lock:
            started = time.monotonic()
            oldest: dict[int, Task] = {task.worker: task for task in reversed(tasks)}
            while True:
                for task in sorted(oldest.values(), key=lambda task: task.number):
                    if self._drop_stale(self.worker_for(task), task):
                        return task
                self._wait(self.worker_for(tasks[0]), started, timeout)

    def await_ready(self, timeout: float) -> None:
        """Hear from every worker, so that even one with nothing to do reports a failed start."""
        with self._lock:
            started = time.monotonic()
            for worker in list(self.workers):
                while not worker.ready:
                    self._wait(worker, started, timeout)

    def catch_up(self, timeout: float) -> None:
        """Wait for the tasks of an abandoned epoch, so that those of many cannot pile up.

        Skipping them would let the workers' copies of a stream count different numbers of epochs.
        """
        with self._lock:
            for worker in list(self.workers):
                while (left := worker.unanswered) > 0:
                    started = time.monotonic()  # The timeout is for each batch.
                    while worker.unanswered == left:
                        self._wait(worker, started, timeout)

    def is_stale(self, answer: Answer, task: Task) -> bool:
        """Say whether `answer` was meant for an earlier iterator than the one that has `task`."""
        return answer.run != task.run

    def check_answer(self, answer: Answer, task: Task) -> None:
        if answer.number != task.number:
            raise RuntimeError(
                f"worker {task.worker} sent batch {answer.number} when batch {task.number} was due"
            )

    def _drop_stale(self, worker: WorkerProcess, task: Task) -> bool:
        """Drop what an earlier iterator left, and say whether an answer remains."""
        while worker.answers and self.is_stale(worker.answers[0], task):
            stale = worker.answers.popleft()
            slot = Packed(*stale.content).slot if stale.kind == BATCH else None
            if slot is not None:
                worker.unpacker.give_back(slot)
        return bool(worker.answers)

    def _wait(self, worker: WorkerProcess, started: float, timeout: float) -> None:
        left = started + timeout - time.monotonic() if timeout else _LOOK_EVERY
        if self.receive(min(max(left, 0), _LOOK_EVERY)):
            return
        for other in self.workers:
            if other.exit_status() is not None:
                self.receive(0)  # Its last message may explain it.
                self.worker_died(other)
        if left <= 0:
            self.timed_out(worker, timeout)

    def receive(self, seconds: float) -> bool:
        """Wait up to `seconds` for the workers' sockets, and say whether any was ready."""
        events = self._poll.poll(seconds * 1000) if self.running else []
        if self._stopped:
            raise WorkersStopped
        for fd, event in events:
            worker = self._by_fd[fd]
            if event & select.POLLOUT:
                with suppress(ConnectionError):
                    worker.channel.flush()
                if not worker.channel.unsent:
                    self._poll.modify(fd, select.POLLIN)
            # After a hang-up, read to the end: the death must not wait behind its batches.
            while event & ~select.POLLOUT and self._read(worker) and event & select.POLLHUP:
                pass
        return bool(events)

    def _read(self, worker: WorkerProcess) -> bool:
        try:
            message, fd = worker.channel.receive()
        except EOFError:
            message = None
        if message is None:
            if not self.running:
                raise WorkersStopped
            self._poll.unregister(worker.channel.socket)
            self.worker_died(worker)
            return False
        if fd is not None:
            worker.unpacker.attach(Packed(*Answer(*message[-1]).content).slot or 0, fd)
        for answer in map(Answer._make, message):
            if answer.kind == BROKEN:
                raise self.courier.unpack(answer.content)
            if answer.kind == READY:
                worker.ready = True
            else:
                worker.answers.append(answer)
                worker.unanswered -= 1
        return True

    def worker_died(self, worker: WorkerProcess) -> None:
        worker.process.join(_STATUS_WITHIN)
        raise RuntimeError(self.describe_death(worker))

    def describe_death(self, worker: WorkerProcess) -> str:
        return f"{worker.name} {worker.describe_exit()}"

    def timed_out(self, worker: WorkerProcess, timeout: float) -> None:
        raise WorkerTimeout(f"timed out after {timeout} seconds waiting for {worker.name}")

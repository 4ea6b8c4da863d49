"""One pass over the data: keep the workers busy, and hand their batches on in order."""

from __future__ import annotations

import threading
import time
from collections import deque
from itertools import count
from typing import Any, Optional, Tuple

from .errors import Courier, Report, UnreadableBatch, add_note, message_of
from .fetch import Fetcher, name_samples
from .job import Kind, Position, Signal, Task
from .order import Order
from .roster import Roster
from .streams import Failure, Receipt, StreamChecker
from .team import Team, WorkersStopped, WorkerTimeout

Outcome = Tuple[Task, Any, Optional[BaseException]]  # A task, with its batch or its error.
_runs = count()
# Waking a process costs more than a small batch does, so those travel several to a message.
_BUNDLE, _WINDOW, _QUICK = 8, 32, 0.0005  # Batches to a message, batches to time, and seconds each.


def replaced(values: tuple[Any, ...], place: int, value: Any) -> tuple[Any, ...]:
    return (*values[:place], value, *values[place + 1 :])


class LoaderIterator:
    """Owns all that it needs, and is in no reference cycle, so dropping it frees its workers."""

    checker_class = StreamChecker
    team: Team | None = None
    _failure: str | None = None
    _had_error = _told_of_failure = False
    _bundle, _timed = 1, 0.0

    def __init__(
        self, order: Order, roster: Roster, position: Position, prefetch: int, timeout: float
    ) -> None:
        self.job, self.roster, self.position = order.job, roster, position
        self.order, self.prefetch, self.timeout = order, prefetch, timeout
        self.pending: deque[Task] = deque()  # Planned, and not yet handed to the caller.
        self.checker = None if self.job.kind is Kind.MAP else self.checker_class(self.job, position)
        self.run = next(_runs)
        self.lock = threading.RLock()
        self._plan = order.batches(position)
        self._plan_error: Report | None = None
        self._first = position.batch
        readers = max(self.job.num_workers, 1) if self.job.kind is Kind.SHARDED else 1
        self._saved_starts = position.starts = position.starts or (None,) * readers
        self._numbers = count(self._first - self.replays())
        self._fetcher: Fetcher | None = None
        if self.job.num_workers:
            try:
                self._acquire_workers()
            except BaseException as fatal:
                if not self._only_stopped(fatal):
                    self._abort(fatal)
                    raise

    def replays(self) -> bool:
        """Say whether to ask for the last batch before a resume again, to see that it is there."""
        return self.checker is not None and self.position.batch > 0 and not self.position.foreign

    def __iter__(self) -> LoaderIterator:
        return self

    def __del__(self) -> None:
        self.release()

    def __next__(self) -> Any:
        position, error, before = self.position, None, {}
        # Ctrl-C can land on any line. A batch that it costs must not count as delivered.
        try:
            with self.lock:
                before = vars(position).copy()
                del before["recent"]
                batch, error = self.next_batch()
                if error is None:
                    position.recent.append(before)
                    return batch
            raise error
        except BaseException as raised:
            if raised is not error:
                vars(position).update(before)
                self._abort(raised)
            del error  # Its traceback holds this frame, which would make a cycle.
            raise

    def has_room(self) -> bool:
        """Say whether another batch may be asked for ahead of the caller."""
        return len(self.pending) < self.prefetch

    def record(self, task: Task) -> None:
        """Count a batch when the caller gets it, not when it is fetched ahead."""
        position = self.position
        position.batch, position.last_indices = task.number + 1, task.indices
        position.checksum = None if self.checker is None else self.checker.checksum
        position.rank = self.job.identity

    def release(self) -> None:
        team, self.team = self.team, None
        if team is not None:
            if self._failure is not None:
                team.stop()  # It may have been interrupted halfway through a message.
            self.roster.release(team)

    def take(self) -> Outcome:
        """Wait for the oldest pending task, and return it with its batch or its error."""
        assert self.team is not None
        task = self.pending[0]
        batch, error = self.team.collect(task, self.timeout)
        if isinstance(error, UnreadableBatch) and len(task.indices):
            add_note(error, f"while receiving {name_samples(task.indices)}")
        return self.pending.popleft(), batch, error

    def next_task(self) -> Task | None:
        indices = next(self._plan, None)
        if indices is None:
            return None
        position, number = self.position, next(self._numbers)
        worker = number % (self.job.num_workers or 1)
        task = Task(self.run, position.seed, position.epoch, number, indices, worker)
        if self.checker is None or number >= self._first + max(self.job.num_workers, 1):
            return task
        starts = self._saved_starts[self._reader(task)]
        return task._replace(replay=number < self._first, starts=starts, foreign=position.foreign)

    def _reader(self, task: Task) -> int:
        return task.worker if self.job.kind is Kind.SHARDED else 0

    def fetcher(self) -> Fetcher:
        """Return the fetcher that loads in this process, for a loader without workers."""
        if self._fetcher is None:
            self._fetcher = self.job.fetcher_class(self.job)
        return self._fetcher

    def next_batch(self) -> tuple[Any, BaseException | None]:
        """Return a batch, or an error for the caller. What this raises ends the iterator."""
        while not self.position.finished:
            if self._told_of_failure:  # A loop that skips every error must still end.
                break
            if self._failure is not None:
                self._told_of_failure = True
                return None, RuntimeError(f"this iterator cannot continue after {self._failure}")
            if self.roster.closed:
                return None, RuntimeError("the loader is closed")
            try:
                outcome = self._from_workers() if self.job.num_workers else self._from_here()
            except Exception as failure:
                if self._only_stopped(failure):
                    continue
                raise
            if outcome is None:
                self._finish()
                continue
            task, batch, error = outcome
            if self.checker is not None and error is None:
                batch, error = self.checked(task, *batch)
            elif self.checker is not None and not isinstance(error, WorkerTimeout):
                self._abort(error)  # type: ignore[arg-type]
            if error is not None:
                self._had_error = True  # As with DataLoader, the caller may go on to the next.
                try:
                    return None, error
                finally:
                    del error, outcome  # Its traceback leads to this frame: a cycle.
            if batch is not Signal.END:
                self.record(task)
                return batch, None
            if self.checker is None or self.checker.ended:
                self._plan = iter(())
                self.pending.clear()
        return None, StopIteration()

    def checked(self, task: Task, batch: Any, receipt: Receipt) -> tuple[Any, BaseException | None]:
        """Return a stream's batch, or the error that took its place."""
        assert self.checker is not None
        self.checker.accept(task, batch, receipt)
        position, agreement = self.position, self.order.agreement
        if agreement is not None:
            agreement.check(position.epoch, task.number, receipt.after)
        if receipt.starts is not None:
            position.starts = replaced(position.starts, self._reader(task), receipt.starts)
        if not isinstance(batch, Failure):
            return batch, None
        error, batch.error = batch.error, None
        return None, self.team.courier.unpack(error) if self.team else error

    def _only_stopped(self, error: BaseException) -> bool:
        """Say whether `error` means only that the workers were stopped, which is noticed next."""
        # close() in a signal handler can take the sockets away from under any line.
        closed = self.roster.closed and isinstance(error, Exception)
        return closed or isinstance(error, WorkersStopped)

    def _from_here(self) -> Outcome | None:
        if not self.pending and not self._plan_one():
            return None
        fetcher = self.fetcher()
        try:
            batch = fetcher.fetch_here(self.pending[0])
        except Exception as error:
            return self.pending.popleft(), None, error
        return self.pending.popleft(), batch, None

    def _from_workers(self) -> Outcome | None:
        if self.team is None or not self.team.running:
            if self.pending and self.job.kind is not Kind.MAP:
                raise RuntimeError(
                    "this iterator lost its workers to newer iterators of the same loader, and "
                    "an iterable dataset cannot continue without them"
                )
            self._acquire_workers()
        assert self.team is not None
        if not self.pending:
            self.team.await_ready(self.timeout)
            if self._plan_error is not None:
                raise Courier().unpack(self._plan_error)
            return None
        outcome = self.take()
        try:
            self._prefetch()
        except WorkersStopped:
            return outcome  # The next call will notice. This batch must not be lost.
        return outcome

    def _acquire_workers(self) -> None:
        """Get a team, and ask it for whatever an earlier team still owed."""
        self.team = self.roster.acquire(self.job, self.position.seed, self.position.epoch)
        self.team.catch_up(self.timeout)
        self.run = next(_runs)
        self.pending = deque(task._replace(run=self.run) for task in self.pending)
        for task in self.pending:
            self.team.submit(task)
        self._prefetch()

    def _prefetch(self) -> None:
        assert self.team is not None
        pending, workers = self.pending, self.job.num_workers
        if self.job.bundles and self.position.batch % _WINDOW == 1:
            started, self._timed = self._timed, time.monotonic()
            quick = self._timed - started < _WINDOW * _QUICK
            small = not any(worker.unpacker.has_slots for worker in self.team.workers)
            self._bundle = _BUNDLE if quick and small else 1
        if self._bundle == 1:
            while self.has_room() and self._plan_one():
                self.team.submit(pending[-1])
        elif len(pending) <= workers * self._bundle:
            tasks = [pending[-1] for _ in range(workers * self._bundle) if self._plan_one()]
            for first in range(min(workers, len(tasks))):
                self.team.submit(*tasks[first::workers])

    def _plan_one(self) -> bool:
        try:
            task = self.next_task() if self._plan_error is None else None
        except Exception as error:
            if not self.job.num_workers:
                raise
            # Kept until its turn, so that the batches before it arrive at any worker count.
            # Packed, because its traceback holds this frame and would make a cycle.
            self._plan_error = Courier().pack(error, "the sampler")
            return False
        if task is not None:
            self.pending.append(task)
        return task is not None

    def _finish(self) -> None:
        empty = not (self.position.batch or self._had_error)
        if empty and self.position.had_data and not self.order.says_empty():
            raise RuntimeError(
                "this epoch is empty, and an earlier one was not: the stream or the sampler seems "
                "to be readable only once. Its __iter__ must start again each time"
            )
        self.position.finished = True
        self._fetcher = None
        self.release()

    def _abort(self, error: BaseException) -> None:
        self._failure = f"{type(error).__name__}: {message_of(error)}"
        self._plan_error = self._fetcher = None
        self.release()

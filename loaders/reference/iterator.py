"""One pass over the data: keep the workers busy, and hand their batches on in order."""

from __future__ import annotations

import threading
from collections import deque
from contextlib import suppress
from itertools import count
from typing import Any

from .errors import Courier, Report, UnreadableBatch, add_note, message_of
from .fetch import Fetcher, name_samples
from .job import Kind, Position, Signal, Task
from .order import Order
from .roster import Roster
from .team import Disbanded, Team

_runs = count()


class LoaderIterator:
    """Owns all that it needs, and is in no reference cycle, so dropping it frees its workers."""

    team: Team | None = None

    def __init__(
        self, order: Order, roster: Roster, position: Position, prefetch: int, timeout: float
    ) -> None:
        self.job, self.roster, self.position = order.job, roster, position
        self.order, self.prefetch, self.timeout = order, prefetch, timeout
        self.pending: deque[Task] = deque()  # Planned, and not yet handed to the caller.
        self._plan = order.batches(position)
        self._plan_error: Report | None = None
        self._numbers = count(position.batch)
        self._run = next(_runs)
        self._ends = 0
        self._failure: str | None = None
        self._fetcher: Fetcher | None = None
        self._lock = threading.RLock()
        if self.job.num_workers:
            with suppress(Disbanded):  # By another thread. The first call will notice.
                self._engage()

    def __iter__(self) -> LoaderIterator:
        return self

    def __del__(self) -> None:
        self.release()

    def __next__(self) -> Any:
        with self._lock:
            while not self.position.finished:
                if self._failure is not None:
                    return self.after_failure(self._failure)
                if self.roster.closed:
                    raise RuntimeError("the loader is closed")
                batch = self._step()
                if batch is not Signal.END:
                    return batch
            raise StopIteration

    def after_failure(self, failure: str) -> Any:
        """Answer a caller who asks again. StopIteration would pass for a complete epoch."""
        raise RuntimeError(f"this iterator cannot continue after {failure}")

    def has_room(self) -> bool:
        """Say whether another batch may be asked for ahead of the caller."""
        return len(self.pending) < self.prefetch

    def record(self, task: Task) -> None:
        """Count a batch when the caller gets it, not when it is fetched ahead."""
        self.position.batch = task.number + 1
        self.position.last_indices, self.position.checksum = task.indices, None

    def release(self) -> None:
        team, self.team = self.team, None
        if team is not None:
            self.roster.release(team)

    def take(self) -> tuple[Task, Any, BaseException | None]:
        """Wait for the oldest pending task, and return it with its batch or its error."""
        assert self.team is not None
        batch, error = self.team.collect(self.pending[0].number, self.timeout)
        if isinstance(error, UnreadableBatch) and self.pending[0].indices:
            add_note(error, f"while receiving {name_samples(self.pending[0].indices)}")
        return self.pending.popleft(), batch, error

    def _step(self) -> Any:
        """Return the next batch, or `Signal.END` if this turn has brought none."""
        try:
            outcome = self._from_workers() if self.job.num_workers else self._from_here()
        except Disbanded:
            return Signal.END
        except BaseException as fatal:
            self._abort(fatal)
            raise
        if outcome is None:
            self._finish()
            return Signal.END
        task, batch, error = outcome
        if error is not None:
            # As with DataLoader, the caller may go on to the next batch. A stream has none.
            if self.job.kind is not Kind.MAP:
                self._abort(error)
            try:
                raise error
            finally:
                del error, outcome  # Its traceback holds this frame, which would make a cycle.
        self._ends = self._ends + 1 if batch is Signal.END else 0
        if batch is not Signal.END:
            self.record(task)
        elif self._ends >= (self.job.num_workers if self.job.kind is Kind.SHARDED else 1):
            self._plan = iter(())
            self.pending.clear()
        return batch

    def _from_here(self) -> tuple[Task, Any, BaseException | None] | None:
        if not self.pending and not self._plan_one():
            return None
        if self._fetcher is None:
            self._fetcher = self.job.fetcher_class(self.job)
        try:
            batch = self._fetcher.fetch_here(self.pending[0])
        except Exception as error:
            return self.pending.popleft(), None, error
        return self.pending.popleft(), batch, None

    def _from_workers(self) -> tuple[Task, Any, BaseException | None] | None:
        if self.team is None or not self.team.running:
            if self.pending and self.job.kind is not Kind.MAP:
                raise RuntimeError(
                    "this iterator lost its workers to newer iterators of the same loader, and "
                    "an iterable dataset cannot continue without them"
                )
            self._engage()
        assert self.team is not None
        if not self.pending:
            self.team.await_ready(self.timeout)
            if self._plan_error is not None:
                raise Courier().unpack(self._plan_error)
            return None
        outcome = self.take()
        with suppress(Disbanded):  # The next call will notice. This batch must not be lost.
            self._top_up()
        return outcome

    def _engage(self) -> None:
        """Get a team, and ask it for whatever an earlier team still owed."""
        self.team = self.roster.acquire(self.position.seed, self.position.epoch)
        for task in self.pending:
            self.team.submit(task)
        self._top_up()

    def _top_up(self) -> None:
        assert self.team is not None
        while self.has_room() and self._plan_one():
            self.team.submit(self.pending[-1])

    def _plan_one(self) -> bool:
        try:
            indices = next(self._plan, None)
        except Exception as error:
            if not self.job.num_workers:
                raise
            # Kept until its turn, so that the batches before it arrive at any worker count.
            # Packed, because its traceback holds this frame and would make a cycle.
            self._plan, self._plan_error = iter(()), Courier().pack(error, "the sampler")
            return False
        if indices is None:
            return False
        position = self.position
        self.pending.append(
            Task(self._run, position.seed, position.epoch, next(self._numbers), indices)
        )
        return True

    def _finish(self) -> None:
        self.position.finished = True
        self._fetcher = None
        self.release()

    def _abort(self, error: BaseException) -> None:
        self._failure = f"{type(error).__name__}: {message_of(error)}"
        self._plan_error = self._fetcher = None
        team, self.team = self.team, None
        if team is not None:
            team.stop()

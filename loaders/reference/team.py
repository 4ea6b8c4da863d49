"""The parent's side of a set of workers: start them, hear from them, stop them."""

from __future__ import annotations

import os
import select
import signal
import threading
import time
import weakref
from collections import deque
from contextlib import ExitStack, suppress
from multiprocessing import Pipe, util
from typing import Any

from . import inherit
from .channel import Channel, socket_pair
from .errors import UnreadableBatch
from .job import Job, Task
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


class Disbanded(Exception):
    """The team was stopped while an iterator was using it."""


class Member:
    """One worker, as the parent sees it."""

    def __init__(self, process: Any, channel: Channel, lifeline: Any, unpacker: Unpacker) -> None:
        self.process, self.channel, self.lifeline = process, channel, lifeline
        self.unpacker = unpacker
        self.ready = False
        self.answers: deque[tuple[int, Any]] = deque()
        self.owed = 0  # Tasks that it has not answered.
        self.unwanted = 0  # How many of those an earlier iterator sent.


class Team:
    """Workers that serve one iterator at a time. Dropping the team stops them."""

    unpacker_class = Unpacker
    # Seconds to finish a batch in, because a worker that is killed may be holding a shared lock.
    grace = 0.5

    def __init__(self, job: Job, context: Any, worker_class: type[Worker]) -> None:
        self.job, self.context, self.worker_class = job, context, worker_class
        self.courier = job.courier_class()
        self.members: list[Member] = []
        self.last_used = time.monotonic()
        self._by_fd: dict[int, Member] = {}
        self._poll = select.poll()
        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._stopped = False
        self._finalise = self.stop_when_dropped()

    def stop_when_dropped(self) -> Any:
        """Return a function that stops the workers, and that runs by itself if nobody calls it."""
        # Unlike weakref.finalize, this is skipped in a forked child, and at exit it runs before
        # multiprocessing waits for its processes.
        return util.Finalize(self, dismiss, (self.members, self.grace), exitpriority=10)

    @property
    def running(self) -> bool:
        return not self._stopped and self._pid == os.getpid()

    def start(self, seed: int, epoch: int) -> None:
        method = self.context.get_start_method()
        inherit.start_helpers(method)
        files = inherit.read_only_files() if method == "fork" else {}
        # Workers inherit the mask, so Ctrl-C cannot reach one before it has chosen to ignore it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            for worker_id in range(self.job.num_workers):
                self._start_worker(worker_id, seed, epoch, files)
        except BaseException:
            self.stop()
            raise
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _start_worker(self, worker_id: int, seed: int, epoch: int, files: dict[int, Any]) -> None:
        with ExitStack() as theirs, ExitStack() as ours:
            near, far = socket_pair()
            ours.enter_context(near)
            theirs.enter_context(far)
            watched, lifeline = Pipe(duplex=False)
            ours.enter_context(lifeline)
            theirs.enter_context(watched)
            _parent_ends.update([near, lifeline])
            parcel = inherit.Parcel(self.job)
            theirs.callback(parcel.close)
            worker = self.worker_class(worker_id, parcel, seed, epoch)
            process = self.context.Process(
                target=worker.run, args=(far, watched, files), daemon=True
            )
            process.start()
            ours.pop_all()
        member = Member(process, Channel(near, blocking=False), lifeline, self.unpacker_class())
        self.members.append(member)
        self._by_fd[near.fileno()] = member
        self._poll.register(near, select.POLLIN)

    def stop(self) -> None:
        if not self.running:
            return
        self._stopped = True
        for member in self.members:
            member.channel.hang_up()  # This also wakes a thread that is waiting with the lock.
        with self._lock:
            self._by_fd.clear()
            self._finalise()

    def stop_if_idle(self) -> bool:
        """Stop, unless another thread is waiting for a batch. Say whether the team has stopped."""
        if self._lock.acquire(timeout=0.01):
            try:
                self.stop()
            finally:
                self._lock.release()
        return not self.running

    def member_for(self, number: int) -> Member:
        if not self.running:
            raise Disbanded
        return self.members[number % len(self.members)]

    def submit(self, task: Task) -> None:
        with self._lock:
            member = self.member_for(task.number)
            member.owed += 1
            with suppress(ConnectionError):  # Waiting for the answer will show why it has gone.
                member.channel.send((tuple(task), member.unpacker.returned()))
                if member.channel.unsent:
                    self._poll.modify(member.channel.socket, select.POLLIN | select.POLLOUT)

    def collect(self, number: int, timeout: float) -> tuple[Any, BaseException | None]:
        """Return batch `number`, or the error in its place. What this raises is fatal."""
        with self._lock:
            member = self.member_for(number)
            self.last_used = started = time.monotonic()
            if member.answers:
                self._listen(0)  # A death is reported at once, however many batches are waiting.
            while not member.answers:
                self._wait(member, started, timeout)
            kind, content = member.answers.popleft()
            if kind != BATCH:
                return None, self.courier.unpack(content)
            try:
                return member.unpacker.unpack(Packed(*content)), None
            except Exception as error:
                failure = UnreadableBatch(f"batch {number} cannot be unpickled: {error!r}")
                failure.__cause__ = error.with_traceback(None)
                return None, failure

    def await_ready(self, timeout: float) -> None:
        """Hear from every worker, so that even one with nothing to do reports a failed start."""
        with self._lock:
            started = time.monotonic()
            for member in list(self.members):
                while not member.ready:
                    self._wait(member, started, timeout)

    def forget_tasks(self) -> None:
        """Make sure that no answer meant for the last iterator reaches the next."""
        for member in self.members:
            member.unwanted = member.owed
            while member.answers:
                _drop(member, *member.answers.popleft())

    def _wait(self, member: Member, started: float, timeout: float) -> None:
        left = started + timeout - time.monotonic() if timeout else _LOOK_EVERY
        if self._listen(min(max(left, 0), _LOOK_EVERY)):
            return
        for other in self.members:
            if other.process.exitcode is not None:
                self._listen(0)  # Its last words may explain it.
                self.worker_died(other)
        if left <= 0:
            self.timed_out(member, timeout)

    def _listen(self, seconds: float) -> bool:
        events = self._poll.poll(seconds * 1000) if self.running else []
        if not self.running:
            raise Disbanded
        for fd, event in events:
            member = self._by_fd[fd]
            if event & select.POLLOUT:
                with suppress(ConnectionError):
                    member.channel.flush()
                if not member.channel.unsent:
                    self._poll.modify(fd, select.POLLIN)
            # After a hang-up, read to the end: the death must not wait behind its batches.
            while event & ~select.POLLOUT and self._hear(member) and event & select.POLLHUP:
                pass
        return bool(events)

    def _hear(self, member: Member) -> bool:
        try:
            (kind, content), fd = member.channel.receive()
        except EOFError:
            kind = None
        if kind is None:
            if not self.running:
                raise Disbanded
            self._poll.unregister(member.channel.socket)
            self.worker_died(member)
        elif kind == READY:
            member.ready = True
        elif kind == BROKEN:
            raise self.courier.unpack(content)
        else:
            if fd is not None:
                member.unpacker.attach(Packed(*content).slot or 0, fd)
            member.owed -= 1
            if member.unwanted:
                member.unwanted -= 1
                _drop(member, kind, content)
            else:
                member.answers.append((kind, content))
        return kind is not None

    def worker_died(self, member: Member) -> None:
        member.process.join(_STATUS_WITHIN)
        raise RuntimeError(f"{self._name(member)} {_fate(member.process.exitcode)}")

    def timed_out(self, member: Member, timeout: float) -> None:
        raise WorkerTimeout(f"timed out after {timeout} seconds waiting for {self._name(member)}")

    def _name(self, member: Member) -> str:
        return f"worker {self.members.index(member)} (pid {member.process.pid})"


class WorkerTimeout(TimeoutError, RuntimeError):
    """A batch took longer than `timeout`. Code written for DataLoader catches RuntimeError."""


def dismiss(members: list[Member], grace: float) -> None:
    """Stop the workers, by force after `grace` seconds, and free all that they used."""
    for member in members:
        member.channel.hang_up()
    deadline = time.monotonic() + grace
    try:
        for member in members:
            member.process.join(max(deadline - time.monotonic(), 0))
    finally:
        for member in members:
            if member.process.exitcode is None:
                member.process.kill()
        while members:
            member = members.pop()
            member.process.join()
            member.channel.socket.close()
            member.lifeline.close()
            with suppress(ValueError):  # Somebody else has taken its exit status.
                member.process.close()


def _drop(member: Member, kind: int, content: Any) -> None:
    slot = Packed(*content).slot if kind == BATCH else None
    if slot is not None:
        member.unpacker.give_back(slot)


def _fate(exitcode: int | None) -> str:
    if exitcode is None:
        return "closed its connection"
    if exitcode >= 0:
        return f"exited unexpectedly with status {exitcode}"
    names = {int(each): each.name for each in signal.Signals}
    hint = ", perhaps for want of memory" if exitcode == -signal.SIGKILL else ""
    return f"was killed by signal {-exitcode} ({names.get(-exitcode, 'unnamed')}){hint}"

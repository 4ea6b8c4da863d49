"""The loop that follows a job, which may run for days."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ..runtime import procfs
from ..runtime.clock import Stopwatch
from ..supervisor.gauges import Memory
from ..supervisor.tree import kill
from . import advice, snapshot, stacks, stalls
from .activity import Activity
from .events import Events
from .job import Job
from .stalls import LONG_SECONDS, STALL_SECONDS, Stall
from .trends import Series, Trends

ORPHAN_SECONDS = 7  # torch's workers take 5 s to notice that their parent has gone.
_QUIET_AT_TIMEOUT = 30
_TICKS = (0.2, 1.0)
_SHARE_OF_A_CORE = 1 / 120  # For looking.
_SMALL_SHARE = 1 / 400  # For each of PSS, single stacks and snapshots.

Ending = Literal["ended", "deadlock", "timeout", "over-budget", "left"]


@dataclass
class Observation:
    ending: Ending = "ended"
    attached: bool = False
    exit_status: int | None = None
    interrupted: bool = False
    killed: bool = False  # It did not stop when it was asked to.
    failure: str = ""  # Of `watch` itself.
    stall: Stall | None = None
    quiet_seconds: float = 0
    seconds: float = 0
    peak_bytes: int = 0
    limit_bytes: int = 0
    memory: list[tuple[float, int]] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    had_workers: bool = False
    orphans: list[str] = field(default_factory=list)
    orphans_killed: bool = False
    shm_left: dict[str, int] = field(default_factory=dict)
    libraries: set[str] = field(default_factory=set)
    uncaught: str = ""


def _cpu_of_py_spy() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


class Observer:
    def __init__(
        self,
        job: Job,
        events: Events,
        timeout: float | None,
        limit: int | None,
        say: Callable[[str], None],
    ) -> None:
        self.job, self.events, self.say = job, events, say
        self.timeout, self.limit = timeout or float("inf"), limit or 2**62
        self.seen = Observation(attached=not job.ours, limit_bytes=limit or 0)
        self.clock, self.trends, self.memory = Stopwatch(longest_gap=5), Trends(), Memory()
        self.memory.share_of_a_core = _SMALL_SHARE
        self.activities: dict[int, Activity] = {}
        self._blocked: set[int] = set()
        self._next_look = self._next_stack = self._next_snapshot = 0.0
        self._told = False

    def follow(self, pause: Callable[[float], bool]) -> None:
        """pause: waits for some seconds at most, and says whether the user has interrupted."""
        seen, ended_at = self.seen, None
        while self.job.refresh():
            now = self.clock.seconds()
            if now >= self._next_look:
                self._look(now)
                if not self.job.has_ended and (ending := self._reason_to_end(now)):
                    seen.ending = ending
                    break
            if self.job.has_ended:
                ended_at = ended_at or now
                if seen.interrupted or now > ended_at + ORPHAN_SECONDS:
                    break
            seen.interrupted = pause(max(self._next_look - self.clock.seconds(), 0))
            if seen.interrupted and not self.job.ours:
                seen.ending = "left"
                break
        seen.interrupted = pause(0)
        seen.seconds, seen.exit_status = ended_at or self.clock.seconds(), self.job.exit_status
        if seen.ending == "ended" and not (seen.interrupted and seen.stall and seen.stall.blocked):
            seen.stall = None  # It got over it.
        if seen.ending == "ended" and not seen.interrupted and self.job.ours:
            self._note_orphans()

    def summary(self) -> Observation:
        seen, now = self.seen, self.clock.seconds()
        self.events.read(now)
        seen.peak_bytes, seen.memory = self.memory.peak, self.memory.series
        seen.series, seen.had_workers = self.trends.all(), self.trends.had_workers
        seen.shm_left, seen.libraries = self.events.shm_files(now), self.events.libraries
        seen.uncaught = self.events.uncaught
        return seen

    def _look(self, now: float) -> None:
        earlier, cpu = self.activities, time.process_time()
        self.activities = {pid: earlier.get(pid) or Activity(pid, now) for pid in self.job.pids}
        for activity in self.activities.values():
            activity.look(now)
        self.events.read(now)
        files = self.events.shm_files(now)
        if not self.job.has_ended:
            self.trends.sample(self.job, self.activities, files, self.events, now)
        tick = (time.process_time() - cpu) / _SHARE_OF_A_CORE
        self._next_look = now + min(max(tick, _TICKS[0]), _TICKS[1])
        self.memory.sample(self.job, sum(files.values()), self.limit)

    def _reason_to_end(self, now: float) -> Ending | None:
        if self.memory.peak > self.limit:
            return "over-budget"
        if self.seen.interrupted:  # The job is acting on a signal. What we saw before it stands.
            return "timeout" if now > self.timeout else None
        self._sample_a_stack(now)
        if now > self.timeout:
            return self._at_timeout(now)
        stall = self._examine(now)
        if stall and (stall.hopeless or (stall.deadlock and not self.job.ours)):
            return "deadlock"
        if stall and not self._told and (stall.blocked or stall.seconds > LONG_SECONDS):
            self._told = True
            self.say(f"{advice.describe(stall).text}\nThe job is left running.")
        return None

    def _sample_a_stack(self, now: float) -> None:
        """Of a main thread that runs and moves no bytes. Only its stack tells work from a spin."""
        silent = [
            activity
            for activity in self.activities.values()
            if activity.silent > 2 and activity.unwoken < 1
        ]
        if silent and now >= self._next_stack:
            # One that is seen to move shows that the job gets on, so we stay with it.
            activity = min(silent, key=lambda each: (not each.has_moved, each.sampled_at))
            cpu = _cpu_of_py_spy()
            activity.stands_at(stacks.of(activity.pid).threads.get(str(activity.pid), ()))
            self._next_stack = now + max((_cpu_of_py_spy() - cpu) / _SMALL_SHARE, 2)

    def _has_suspect(self) -> bool:
        """Whether a main thread has not got on, and may be waiting for children that have not."""
        least = STALL_SECONDS
        for pid, activity in self.activities.items():
            children = [child for child in self.activities.values() if child.parent == pid]
            held_up = any(min(child.waiting, child.unwoken) >= least for child in children)
            held_up |= all(child.waiting >= least for child in children)
            if activity.waiting >= least and (children or pid == self.job.root) and held_up:
                return True
        return False

    def _examine(self, now: float) -> Stall | None:
        """A snapshot is costly. Take one when a thread has blocked, or as the budget allows."""
        suspects = {
            pid for pid, activity in self.activities.items() if activity.waiting >= STALL_SECONDS
        }
        stall = self.seen.stall
        if stall and not suspects.issuperset(waiter.pid for waiter in stall.waiters):
            self.seen.stall, self._told = None, False
        blocked = {pid for pid in suspects if self.activities[pid].unwoken >= STALL_SECONDS}
        is_new, self._blocked = bool(blocked - self._blocked), blocked
        if is_new:
            self._next_snapshot = min(self._next_snapshot, now + 2)  # Its peers are close behind.
        if now >= self._next_snapshot and self._has_suspect():
            cpu = _cpu_of_py_spy() + time.process_time()
            stall = self.seen.stall = stalls.find(snapshot.take(self.job, self.activities))
            cost = _cpu_of_py_spy() + time.process_time() - cpu
            # A new stall may turn out to be a deadlock, once its peers have waited as long.
            is_new = bool(stall and stall.blocked and stall.seconds < 2 * STALL_SECONDS)
            self._next_snapshot = now + (3 if is_new else max(cost / _SMALL_SHARE, 3))
        return self.seen.stall

    def _at_timeout(self, now: float) -> Ending | None:
        """A job that is blocked gets the seconds that it takes to tell a hang from a pause."""
        stall = stalls.find(snapshot.take(self.job, self.activities), now - self.timeout)
        self.seen.stall = None
        if stall and stall.blocked and stall.seconds < STALL_SECONDS:
            self._next_look = self.clock.seconds() + 1
            return None
        if stall and (stall.blocked or stall.seconds >= max(_QUIET_AT_TIMEOUT, now / 2)):
            self.seen.stall = stall
        elif stall:
            self.seen.quiet_seconds = stall.seconds
        return "timeout"

    def _note_orphans(self) -> None:
        """They are named. Only if none of them can ever wake are they killed."""
        pids = [pid for pid in self.job.pids if procfs.alive(pid)]
        self.seen.orphans = [f"{pid} ({procfs.command(pid)[:80]})" for pid in pids]
        if pids:
            self._look(self.clock.seconds())
            stall = stalls.find(snapshot.take(self.job, self.activities), ORPHAN_SECONDS - 2)
            if stall and stall.hopeless:
                self.seen.orphans_killed = True
                kill(self.job.members)

"""Whether each process of a job gets on. These readings are cheap enough for every look."""

import os

from ..runtime import procfs
from ..supervisor import waits
from ..supervisor.stillness import Stillness
from .job_clock import Schedule
from .stacks import Stack

_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
_HEARTBEAT_BYTES = 1 << 16  # A thread that moves less than this between two looks only logs.


def _stat(pid: int, name: str) -> list[str]:
    return procfs.read(pid, name).rpartition(") ")[2].split() or ["X", *"0" * 50]


def _cpu_seconds(stat: list[str]) -> float:
    return (int(stat[11]) + int(stat[12])) / _TICKS_A_SECOND


def _bytes_moved(pid: int, name: str) -> int:
    counts = procfs.status(pid, name)
    return int(counts.get("rchar", 0)) + int(counts.get("wchar", 0))


class Activity:
    """The main thread stands for the training loop, and the others for loggers and helpers."""

    def __init__(self, pid: int, now: float) -> None:
        self.pid, self.parent = pid, 0
        self.exit_status: int | None = None  # Of a process that has died and not been reaped.
        self.computing = False  # The main thread is.
        self.schedule = Schedule()
        self.sampled_at = now
        self.has_moved = False  # Its last stack was its first, or differed from the one before.
        self._now = self._woke_at = self._advanced_at = self._helped_at = now
        self._main, self._others = Stillness(), Stillness()
        self._main_still = 0.0
        self._main_bytes = self._other_bytes = 0
        self._wakeups = ""
        self._place: object = None
        self._in_place_since = now

    def look(self, now: float) -> None:
        pid, main = self.pid, str(self.pid)
        whole, thread = _stat(pid, "stat"), _stat(pid, f"task/{pid}/stat")
        self.schedule.update(procfs.read(pid, "schedstat"), now - self._now)
        self._now, self.parent = now, int(whole[1])
        if whole[0] == "Z":
            self.exit_status = os.waitstatus_to_exitcode(int(whole[49])) if len(whole) > 49 else 0
        main_bytes = _bytes_moved(pid, f"task/{pid}/io")
        if main_bytes != self._main_bytes:
            self._advanced_at = self._woke_at = now
            self._place = None
        elif (wakeups := waits.wakeups(pid, main)) != self._wakeups:
            self._woke_at, self._wakeups = now, wakeups
            call = waits.call_of(pid, main)
            if not call.is_timed and call.name != waits.RUNNING:  # So it was no timeout.
                self._advanced_at = now
        runnable = {main} if thread[0] in ("R", "D") else set()
        self._main_still = self._main.seconds(main_bytes, _cpu_seconds(thread), runnable, now)
        self.computing = self._main_still < 1
        if int(whole[17]) > 1:
            self._look_at_other_threads(_cpu_seconds(whole) - _cpu_seconds(thread), main_bytes)
        self._main_bytes = main_bytes

    def _look_at_other_threads(self, cpu: float, main_bytes: int) -> None:
        moved = _bytes_moved(self.pid, "io") - main_bytes
        still = self._others.seconds(None, cpu, frozenset(), self._now)
        if not still or moved - self._other_bytes > _HEARTBEAT_BYTES:
            self._helped_at = self._now
        self._other_bytes = moved

    def stands_at(self, stack: Stack) -> None:
        """A main thread that computes or sleeps has got on if its frames or variables differ."""
        place = [frame if frame.is_users else frame[:3] for frame in stack]
        own = [depth for depth, frame in enumerate(stack) if frame.is_users]
        if own and self.computing:  # A loop that polls goes in and out of the library's frames.
            place = place[own[0] :]
        self.sampled_at = self._now
        self.has_moved = bool(place) and place != self._place
        if self.has_moved or not place:
            if self._place:
                self._advanced_at = self._now
            self._place, self._in_place_since = place, self._now

    @property
    def silent(self) -> float:
        """Seconds since the main thread read, wrote, or was seen to move."""
        return self._now - self._advanced_at

    @property
    def waiting(self) -> float:
        """Seconds in which the main thread has not got on. Computing counts unless seen to spin."""
        spinning = self.sampled_at - self._in_place_since if self._place else 0
        return min(self.silent, max(self._main_still, spinning))

    @property
    def unhelped(self) -> float:
        """Seconds since another thread did more than poll or log."""
        return self._now - self._helped_at

    @property
    def unwoken(self) -> float:
        """Seconds that the main thread has spent in one wait."""
        return min(self._now - self._woke_at, self._main_still)

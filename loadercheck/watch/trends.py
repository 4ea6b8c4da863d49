"""What each process of a watched job holds, through time."""

import math
import time
from typing import TypedDict

from loadercheck.fixtures import readings

from ..runtime import procfs
from . import snapshot
from .activity import Activity
from .events import Events
from .job import Job
from .job_clock import seconds_of_job

JOB, MAIN = "the job", "the main process"
COPIED = "memory copied from its parent"
SHORTEST_SECONDS = 4  # A process that lives for less is all start-up.
_IMPORT_SECONDS, _LARGE_IMPORT = 0.6, 1 << 20
_MOST_POINTS, _MOST_ENDED = 128, 64
_LONGEST_GAP = 2  # Seconds. Over a longer one, a single jump must not pass for steady growth.
_SHARE_OF_A_CORE = 1 / 250  # For reading private pages, which takes milliseconds a process.


class Series(TypedDict):
    process: str
    signal: str
    values: list[int]
    seconds: float


class _Trend:
    """The lowest reading of each stretch of time. Stretches double as the job goes on."""

    def __init__(self, name: str, now: float) -> None:
        self.name = name
        self.began = self.ended = now
        self.imported_at = -_IMPORT_SECONDS
        self.exiting = False
        self._series: dict[str, list[int]] = {}
        self._resident = self._imported = 0
        self._large_imports: list[float] = []
        self._stretch = 0.25

    def add(self, reading: dict[str, int], now: float) -> None:
        if self.exiting:
            return
        rise = reading.get(readings.RESIDENT, 0) - self._resident
        self._resident, self.ended = self._resident + rise, now
        if now - self.imported_at < _IMPORT_SECONDS and self._series and rise > 0:
            self._imported += rise  # What an import takes is no leak.
            if rise > _LARGE_IMPORT:
                self._large_imports.append(now - self.began)
        while (point := int((now - self.began) / self._stretch)) >= _MOST_POINTS:
            self._stretch *= 2
            for values in self._series.values():
                values[:] = [min(values[start : start + 2]) for start in range(0, len(values), 2)]
        for signal, value in reading.items():
            if signal == readings.RESIDENT:
                value -= self._imported
            values = self._series.setdefault(signal, [])
            values += self._up_to(value, values[-1:], point + 1 - len(values))
            values[point] = min(values[point], value)

    def _up_to(self, value: int, last: list[int], count: int) -> list[int]:
        """The stretches since the last reading. To repeat one value would look like a plateau."""
        if not last or count * self._stretch > _LONGEST_GAP:
            return [value] * count
        return [last[0] + (value - last[0]) * step // count for step in range(1, count + 1)]

    def after_start_up(self) -> list[Series]:
        """Start-up ends with the last large import, unless that comes late in the process."""
        life = self.ended - self.began
        start = max((at for at in self._large_imports if at < life * 0.85), default=0)
        first = math.ceil(start / self._stretch)
        return [
            Series(process=self.name, signal=signal, values=values[first:], seconds=life - start)
            for signal, values in self._series.items()
            if life - start >= SHORTEST_SECONDS
        ]


class _Copies:
    """The pages of a forked worker that were its parent's, until it wrote to them."""

    def __init__(self, pid: int) -> None:
        self.pid, self.bytes = pid, 0
        self._last: tuple[int, int] | None = None

    def read(self) -> None:
        pages = procfs.mapped(self.pid)
        shared = pages.get("Anonymous", 0) - pages.get("Private_Dirty", 0)
        faults = procfs.read(self.pid, "stat").rpartition(") ")[2].split()[7:8]
        if pages and faults:
            if self._last:
                # A page also stops being shared when the parent writes to it, with no fault here.
                faulted = (int(faults[0]) - self._last[1]) * 4096
                self.bytes += min(self._last[0] - shared, faulted)
            self._last = shared, int(faults[0])


class Trends:
    def __init__(self) -> None:
        self.had_workers = False
        self._job: _Trend | None = None
        self._live: dict[int, _Trend] = {}
        self._ended: list[_Trend] = []
        self._copies: dict[int, _Copies] = {}
        self._next_copies = self._looked_at = self._clock = 0.0

    def sample(
        self,
        job: Job,
        activities: dict[int, Activity],
        shm: dict[str, int],
        events: Events,
        seconds: float,
    ) -> None:
        # A job that waits for a core grows more slowly, which would look like a leak's end.
        schedules = [activity.schedule for activity in activities.values()]
        self._clock += seconds_of_job(schedules, seconds - self._looked_at)
        now, self._looked_at = self._clock, seconds
        found = {pid: readings.of_process(pid) for pid in activities}
        found = {pid: reading for pid, reading in found.items() if reading.get(readings.RESIDENT)}
        for pid in self._live.keys() - found.keys():
            trend = self._live.pop(pid)
            self._copies.pop(pid, None)
            if trend.ended - trend.began >= SHORTEST_SECONDS:
                self._ended = [*self._ended[-_MOST_ENDED:], trend]
        for pid in found.keys() - self._live.keys():
            self._begin(pid, activities[pid].parent, pid == job.root, now)
        self._read_copies(seconds)
        for pid, reading in found.items():
            if pid in self._copies:
                reading[COPIED] = self._copies[pid].bytes
            trend = self._live[pid]
            if pid in events.importing:
                trend.imported_at = now
            trend.exiting |= pid in events.exiting
            trend.add(reading, now)
        whole = {
            readings.PROCESSES: len(found),
            readings.SHARED_FILES: len(shm),
            readings.SHARED: sum(shm.values()),
        }
        self._job = self._job or _Trend(JOB, now)
        self._job.add(whole, now)

    def _begin(self, pid: int, parent: int, is_root: bool, now: float) -> None:
        rank = snapshot.rank_of(pid, parent, is_root)
        name = MAIN if is_root else f"process {pid}"
        if rank is not None:
            name = f"rank {rank}"
        elif parent in self._live and self._live[parent].name.startswith("rank"):
            name += f" of {self._live[parent].name}"
        self._live[pid] = _Trend(name, now)
        self.had_workers |= not is_root and rank is None
        if not is_root and snapshot.is_forked(pid, parent):
            self._copies[pid] = _Copies(pid)

    def _read_copies(self, now: float) -> None:
        if now >= self._next_copies:
            cpu = time.process_time()
            for copies in self._copies.values():
                copies.read()
            self._next_copies = now + (time.process_time() - cpu) / _SHARE_OF_A_CORE

    def all(self) -> list[Series]:
        trends = [*filter(None, [self._job]), *self._live.values(), *self._ended]
        return [series for trend in trends for series in trend.after_start_up()]

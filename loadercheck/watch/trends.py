"""What each process of a watched job holds, through time."""

import time
from typing import TypedDict

from loadercheck.fixtures import readings

from ..runtime import procfs
from . import snapshot
from .activity import Activity
from .job import Job

JOB, MAIN = "the job", "the main process"
COPIED = "memory copied from its parent"
SHORTEST_SECONDS = 4  # A process that lives for less is all start-up.
_MOST_POINTS, _MOST_ENDED = 128, 64
_SHARE_OF_A_CORE = 1 / 200  # For reading private pages, which takes milliseconds a process.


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
        self.series: dict[str, list[int]] = {}
        self._last: dict[str, int] = {}
        self._imported = 0
        self._stretch = 0.25

    def add(self, reading: dict[str, int], now: float, importing: bool = False) -> None:
        if importing and readings.RESIDENT in self._last:  # What an import takes is no leak.
            self._imported += max(reading[readings.RESIDENT] - self._last[readings.RESIDENT], 0)
        self._last, self.ended = reading, now
        while (point := int((now - self.began) / self._stretch)) >= _MOST_POINTS:
            self._stretch *= 2
            for values in self.series.values():
                values[:] = [min(values[start : start + 2]) for start in range(0, len(values), 2)]
        for signal, value in reading.items():
            if signal == readings.RESIDENT:
                value -= self._imported
            values = self.series.setdefault(signal, [])
            values += [value] * (point + 1 - len(values))
            values[point] = min(values[point], value)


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
        self._next_copies = 0.0

    def sample(
        self,
        job: Job,
        activities: dict[int, Activity],
        shm: dict[str, int],
        now: float,
        importing: set[int],
    ) -> None:
        found = {pid: readings.of_process(pid) for pid in activities}
        found = {pid: reading for pid, reading in found.items() if reading.get(readings.RESIDENT)}
        for pid in self._live.keys() - found.keys():
            trend = self._live.pop(pid)
            self._copies.pop(pid, None)
            if trend.ended - trend.began >= SHORTEST_SECONDS:
                self._ended = [*self._ended[-_MOST_ENDED:], trend]
        for pid in found.keys() - self._live.keys():
            self._begin(pid, activities[pid].parent, pid == job.root, now)
        self._read_copies(now)
        for pid, reading in found.items():
            if pid in self._copies:
                reading[COPIED] = self._copies[pid].bytes
            self._live[pid].add(reading, now, pid in importing)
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
        return [
            Series(process=trend.name, signal=signal, values=values, seconds=seconds)
            for trend in trends
            if (seconds := trend.ended - trend.began) >= SHORTEST_SECONDS
            for signal, values in trend.series.items()
        ]

"""What each process of a watched command holds, through time."""

from typing import Any

from loadercheck.fixtures import readings

from .tree import Tree

JOB = "the job"
SHORTEST_SECONDS = 4  # A process that lives for less is all start-up.
_MOST_POINTS, _MOST_ENDED = 128, 64


class _Trend:
    """The lowest reading of each stretch of time. Stretches double as the job goes on."""

    def __init__(self, now: float) -> None:
        self.began = self.ended = now
        self.series: dict[str, list[int]] = {}
        self._last: dict[str, int] = {}
        self._imported = self._in_point = 0
        self._width = 1

    def add(self, reading: dict[str, int], now: float, importing: bool) -> None:
        if importing and readings.RESIDENT in self._last:  # What an import takes is no leak.
            self._imported += reading[readings.RESIDENT] - self._last[readings.RESIDENT]
        self._last, self.ended = reading, now
        for signal, value in reading.items():
            value -= self._imported * (signal == readings.RESIDENT)
            values = self.series.setdefault(signal, [])
            values.append(min(values.pop(), value) if self._in_point else value)
        self._in_point = (self._in_point + 1) % self._width
        if not self._in_point and len(values) == _MOST_POINTS:
            self._width *= 2
            for values in self.series.values():
                values[:] = map(min, values[::2], values[1::2])


class Trends:
    def __init__(self) -> None:
        self._live: dict[str, _Trend] = {}
        self._ended: list[tuple[str, _Trend]] = []

    def sample(self, tree: Tree, shm: dict[str, int], now: float, importing: set[int]) -> None:
        job = {
            readings.PROCESSES: 0,
            readings.SHARED_FILES: len(shm),
            readings.SHARED: sum(shm.values()),
        }
        found = {JOB: (job, False)}
        for pid in tree.pids:
            reading = readings.of_process(pid)
            if reading.get(readings.RESIDENT):
                job[readings.PROCESSES] += 1
                name = "the main process" if pid == tree.root else f"process {pid}"
                found[name] = reading, pid in importing
        for name in self._live.keys() - found.keys():
            trend = self._live.pop(name)
            if trend.ended - trend.began >= SHORTEST_SECONDS:
                self._ended = [*self._ended[-_MOST_ENDED:], (name, trend)]
        for name, (reading, imports) in found.items():
            self._live.setdefault(name, _Trend(now)).add(reading, now, imports)

    def all(self) -> list[dict[str, Any]]:
        return [
            {
                "process": name,
                "signal": signal,
                "values": values,
                "seconds": trend.ended - trend.began,
            }
            for name, trend in [*self._live.items(), *self._ended]
            for signal, values in trend.series.items()
            if trend.ended - trend.began >= SHORTEST_SECONDS
        ]

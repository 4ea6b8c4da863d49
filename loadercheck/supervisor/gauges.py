"""The two things that the supervisor follows through time: idleness and memory."""

import time

from ..runtime.procfs import tree_memory
from .tree import Tree


class Idleness:
    """A deadlocked tree still wakes up to poll. A starved one uses no CPU, but wants to."""

    BUSY_SHARE_OF_A_CORE = 0.03

    def __init__(self) -> None:
        self.since = time.monotonic()
        self._cpu = 0.0
        self._signs: object = None
        self._runnable: set[str] = set()

    def seconds(self, tree: Tree, signs_of_progress: object) -> float:
        now, cpu, runnable = time.monotonic(), tree.cpu_seconds(), tree.runnable_threads()
        signs = (signs_of_progress, tree.pids)
        # The kernel counts CPU time in hundredths of a second for each process.
        allowed = 0.05 + self.BUSY_SHARE_OF_A_CORE * (now - self.since)
        if signs != self._signs or runnable & self._runnable or cpu - self._cpu > allowed:
            self.since, self._cpu = now, cpu
        self._signs, self._runnable = signs, runnable
        return now - self.since


class Memory:
    """PSS costs milliseconds a process to read, so RSS decides when it is worth reading."""

    MOST_POINTS = 120

    def __init__(self) -> None:
        self.peak = 0
        self.series: list[tuple[float, int]] = []
        self._started = self._read_at = time.monotonic()
        self._cost = 0.0
        self._resident = 0

    def sample(self, tree: Tree, in_shm_files: int, limit: int) -> None:
        resident, now = tree.resident_bytes() + in_shm_files, time.monotonic()
        growth = resident - self._resident
        last = self.series[-1][1] if self.series else 0
        # Copying a page on write raises PSS and leaves RSS alone, so time counts as well.
        interval = max(30 * self._cost, 0 if abs(growth) > 1 << 20 else 0.5)
        if now - self._read_at > interval or last + growth > limit:
            cpu = time.process_time()
            self.add(tree_memory(tree.pids, in_shm_files, reread_above=self.peak))
            self._cost, self._read_at, self._resident = time.process_time() - cpu, now, resident

    def add(self, size: int) -> None:
        self.peak = max(self.peak, size)
        if len(self.series) == self.MOST_POINTS:
            pairs = zip(self.series[::2], self.series[1::2], strict=True)
            self.series = [max(pair, key=lambda point: point[1]) for pair in pairs]
        self.series.append((round(time.monotonic() - self._started, 2), size))

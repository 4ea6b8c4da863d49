"""The two things that the supervisor follows through time: idleness and memory."""

import time

from ..runtime.procfs import share_of_template, tree_memory
from .stillness import Stillness
from .tree import Tree
from .waits import timed_waits


class Idleness:
    """How long a whole tree has been still, and whether a part of it will wake by itself."""

    LONG_WAIT = 1.5  # A shorter one is taken for polling.

    def __init__(self) -> None:
        self.in_long_wait = False  # A thread has slept for long, and will wake by itself.
        self._stillness = Stillness()
        self._waits: dict[tuple[str, str], float] = {}

    def seconds(self, tree: Tree, signs_of_progress: object, now: float) -> float:
        signs = (signs_of_progress, tree.pids, now if tree.is_suspended() else None)
        idle = self._stillness.seconds(signs, tree.cpu_seconds(), tree.runnable_threads(), now)
        if not idle:
            self._waits, self.in_long_wait = {}, False
        elif idle > 0.5 and not self.in_long_wait:
            waits = (wait for pid in tree.pids for wait in timed_waits(pid))
            self._waits = {wait: self._waits.get(wait, now) for wait in waits}
            self.in_long_wait = any(now - at > self.LONG_WAIT for at in self._waits.values())
        return idle


class Memory:
    """PSS costs milliseconds a process to read, so RSS decides when it is worth reading."""

    MOST_POINTS = 120
    share_of_a_core = 1 / 100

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
        interval = max(self._cost / self.share_of_a_core, 0 if abs(growth) > 1 << 20 else 0.5)
        if now - self._read_at > interval or last + growth > limit:
            cpu = time.process_time()
            # First: the share grows when a member exits, whose own would then be counted twice.
            shared = share_of_template(tree.template, len(tree.pids)) if tree.template else 0
            self.add(shared + tree_memory(tree.pids, in_shm_files, reread_above=self.peak - shared))
            self._cost, self._read_at, self._resident = time.process_time() - cpu, now, resident

    def add(self, size: int) -> None:
        self.peak = max(self.peak, size)
        if len(self.series) == self.MOST_POINTS:
            pairs = zip(self.series[::2], self.series[1::2], strict=True)
            self.series = [max(pair, key=lambda point: point[1]) for pair in pairs]
        self.series.append((round(time.monotonic() - self._started, 2), size))

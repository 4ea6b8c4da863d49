"""Time that does not count while the run is suspended."""

import time


class Stopwatch:
    def __init__(self, longest_gap: float = 0.5) -> None:
        """Its owner looks at it more often than `longest_gap`, unless the process was stopped."""
        self._longest_gap = longest_gap
        self._total, self._read_at = 0.0, time.monotonic()

    def seconds(self) -> float:
        now = time.monotonic()
        self._total += min(now - self._read_at, self._longest_gap)
        self._read_at = now
        return self._total

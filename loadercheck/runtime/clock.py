"""Time that does not count while the run is suspended."""

import time

# Whoever keeps a stopwatch looks at it more often than this, unless the process was stopped.
_LONGEST_GAP = 0.5


class Stopwatch:
    def __init__(self) -> None:
        self._total, self._read_at = 0.0, time.monotonic()

    def seconds(self) -> float:
        now = time.monotonic()
        self._total += min(now - self._read_at, _LONGEST_GAP)
        self._read_at = now
        return self._total

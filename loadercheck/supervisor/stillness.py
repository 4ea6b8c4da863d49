"""The rule for when a thread, a process or a whole tree has stopped getting on. It is pure."""

from collections.abc import Set

BUSY_SHARE_OF_A_CORE = 0.03


class Stillness:
    """A deadlocked process still wakes up to poll. A starved one uses no CPU, but wants to."""

    def __init__(self) -> None:
        self._since = self._cpu = 0.0
        self._signs: object = None
        self._runnable: Set[str] = frozenset()

    def seconds(
        self, signs_of_progress: object, cpu: float, runnable: Set[str], now: float
    ) -> float:
        """How long the signs have been the same, with no computing beyond what polling takes."""
        # The kernel counts CPU time in hundredths of a second for each process.
        allowed = 0.05 + BUSY_SHARE_OF_A_CORE * (now - self._since)
        busy = runnable & self._runnable or cpu - self._cpu > allowed
        if signs_of_progress != self._signs or busy:
            self._since, self._cpu = now, cpu
        self._signs, self._runnable = signs_of_progress, runnable
        return now - self._since

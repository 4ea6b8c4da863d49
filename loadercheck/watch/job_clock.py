"""How long a job would have taken if it had never had to wait for a core."""

from collections.abc import Sequence

_MOST_CARRIED = 5  # Seconds. Our own clock does not count a longer gap either.


class Schedule:
    """The seconds since the last look in which a main thread ran, and waited for a core."""

    def __init__(self) -> None:
        self.ran = self.starved = self._carried = 0.0
        self._totals: tuple[float, float] | None = None

    def update(self, schedstat: str, passed: float) -> None:
        self.ran = self.starved = 0.0
        if not schedstat:  # The process has gone, or the kernel does not count.
            return
        ran, queued = (int(nanoseconds) / 1e9 for nanoseconds in schedstat.split()[:2])
        ran_before, queued_before = self._totals or (ran, queued)
        # The kernel counts a wait when it ends, so one look can find more than the time passed.
        waited = self._carried + queued - queued_before
        self.ran = min(ran - ran_before, passed)
        self.starved = min(waited, passed - self.ran)
        self._carried, self._totals = min(waited - self.starved, _MOST_CARRIED), (ran, queued)


def seconds_of_job(schedules: Sequence[Schedule], passed: float) -> float:
    """In a job with more workers than cores one of them always waits, and yet the job gets on."""
    starved = max((schedule.starved for schedule in schedules), default=0)
    ran = max((schedule.ran for schedule in schedules), default=0)
    return max(passed - starved, ran)

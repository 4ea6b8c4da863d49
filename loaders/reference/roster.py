"""Decide which iterator has which team, and how many teams there are."""

from __future__ import annotations

import threading
import weakref
from typing import Any

from .job import Job
from .team import Team
from .worker import Worker


class Roster:
    """Shared by a loader and its iterators, so that either may outlive the other."""

    # Two, so that zip(loader, loader) runs at full speed. No more, so that abandoned iterators
    # that something still holds cannot pile up workers.
    max_teams = 2

    def __init__(
        self, context: Any, persistent: bool, team_class: type[Team], worker_class: type[Worker]
    ) -> None:
        self.context, self.persistent = context, persistent
        self.team_class, self.worker_class = team_class, worker_class
        self.closed = False
        self.idle: Team | None = None
        self._teams: weakref.WeakSet[Team] = weakref.WeakSet()
        self.lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of a loader starts workers of its own."""
        return type(self), (self.context, self.persistent, self.team_class, self.worker_class)

    def acquire(self, job: Job, seed: int, epoch: int) -> Team:
        with self.lock:
            team, self.idle = self.idle, None
            if team is not None:
                if team.running and team.job is job:
                    return team
                team.stop()
            self.make_room()
            if self.closed:
                raise RuntimeError("the loader is closed")
            team = self.team_class(job, self.context, self.worker_class)
            self._teams.add(team)
            team.start(seed, epoch)
            if self.closed:  # By a signal handler, before the team was listed.
                team.stop()
            return team

    def make_room(self) -> None:
        """Stop the teams that have gone unused for longest, until another one fits."""
        while not self.closed:
            teams = sorted((t for t in self._teams if t.running), key=lambda team: team.last_used)
            if len(teams) < self.max_teams:
                return
            # Threads that took teams from each other in mid-batch might never get a batch.
            any(team.stop_if_idle() for team in teams)

    def release(self, team: Team) -> None:
        # No lock: a finaliser calls this, in whichever thread the collector happens to run.
        if self.persistent and not self.closed and self.idle is None and team.running:
            self.idle = team
        else:
            team.stop()

    def close(self) -> None:
        self.closed = True  # Before the lock, whose holder may be waiting for room.
        with self.lock:
            self.idle = None
            for team in list(self._teams):
                team.stop()

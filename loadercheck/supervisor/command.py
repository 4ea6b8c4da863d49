"""The supervisor's loop for a user's command, which may run for days."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..runtime import procfs
from . import waits
from .record import Ending, Record, Spec
from .tree import Tree
from .trends import Trends
from .watch import Watch

# A job is idle for this long before it is called hung, if something may yet wake it.
QUIET_SECONDS = 600
_QUIET_AT_TIMEOUT = 30
_WAKING_SECONDS = 2  # A look can fall on the moment at which a sleep ends, so one is not enough.
_GRACE_SECONDS = 7  # torch's workers take 5 s to notice that their parent has gone.


class CommandWatch(Watch):
    ticks, share_of_a_core = (0.2, 0.45), 1 / 200

    def __init__(self, spec: Spec, folder: Path, tree: Tree) -> None:
        super().__init__(spec, folder, False, tree, None)
        self.record.ready, self.trends = True, Trends()
        self.memory.share_of_a_core = self.share_of_a_core
        self.importing: dict[int, float] = {}
        self.sleepers: set[tuple[str, str]] | None = None
        self.ended_at: float | None = None
        self.sampled_at = self.asleep_at = 0.0
        self.signals = 0
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._pass_on)

    def run(self) -> Record:
        record = super().run()
        record.series = self.trends.all()
        return record

    def _pass_on(self, number: int, frame: object) -> None:
        """The job may want to save a checkpoint. A second signal ends it."""
        self.signals += 1
        self.record.interrupted = True
        self._signal_group(number)

    def _signal_group(self, number: int) -> None:
        if self.tree.exit_status is None:  # Not reaped, so the id is still the job's.
            with suppress(ProcessLookupError):
                os.killpg(self.tree.root, number)

    def _wind_up(self) -> None:
        self.record.orphans = [f"{pid} ({procfs.command(pid)[:80]})" for pid in self.tree.pids]
        self._signal_group(signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS * (self.tree.exit_status is None)
        while self.tree.refresh() and time.monotonic() < deadline:
            time.sleep(0.02)

    def _look(self) -> Ending | None:
        running, now = self.tree.refresh(), self.clock.seconds()
        self._read_events()
        if not running:
            return "ended"
        if self.tree.exit_status is not None:
            self.ended_at = self.ended_at or now
            return "ended" if now > self.ended_at + _GRACE_SECONDS else None
        if now < self.sampled_at + self.ticks[0] * 0.9:
            return None  # Woken by a signal. Readings are to be evenly spaced.
        files, self.sampled_at = self._shm_files(), now
        self.importing = {pid: at for pid, at in self.importing.items() if now - at < 0.6}
        self.trends.sample(self.tree, files, now, set(self.importing))
        self.memory.sample(self.tree, sum(files.values()), self.limit)
        if self.memory.peak > self.limit:
            return "over-budget"
        return "stopped" if self.signals > 1 else self._overdue()

    def _overdue(self) -> Ending | None:
        now, pids = self.clock.seconds(), self.tree.pids
        # Polling reads and writes no bytes. A job that prints or downloads does.
        moved = [procfs.status(pid, "io").get(key) for pid in pids for key in ("rchar", "wchar")]
        idle = self.idleness.seconds(self.tree, moved, now)
        self.record.idle_seconds = int(idle)
        if idle < 1:
            self.sleepers = None
            return "stopped" if now > self.spec.timeout else None
        # A thread that has woken and gone back to sleep only polls, and has changed nothing.
        timed = {wait for pid in pids for wait in waits.timed_waits(pid)}
        self.sleepers = timed if self.sleepers is None else self.sleepers & timed
        if idle < self.spec.idle_seconds - _WAKING_SECONDS and now < self.spec.timeout:
            return None
        resting = any(map(waits.is_resting, pids))
        if resting or self.sleepers:
            self.asleep_at = now
        may_wake = now - self.asleep_at < _WAKING_SECONDS
        if idle >= (QUIET_SECONDS if may_wake else self.spec.idle_seconds):
            return "idle"
        # A deadlock at the timeout gets the seconds that it takes to tell it from a quiet spell.
        if now < self.spec.timeout or (idle < self.spec.idle_seconds and not resting):
            return None
        return "idle" if idle >= max(_QUIET_AT_TIMEOUT, now / 2) else "stopped"

    def _handle(self, event: dict[str, Any]) -> None:
        match event["event"]:
            case "importing":
                self.importing[event["pid"]] = self.clock.seconds()
            case "uses" | "uncaught":
                self.record.notes = [*self.record.notes[-100:], f"{event['event']} {event['what']}"]

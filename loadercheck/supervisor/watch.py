"""The supervisor's loop: follow a cell until it ends, or has to be ended."""

import json
import os
import select
import signal
import time
from pathlib import Path
from typing import Any

from ..runtime import cell, shm
from .gauges import Idleness, Memory
from .output import Output
from .record import MOST_EXTRA_SECONDS, Ending, Record, Spec
from .tree import Tree

# Looking takes a fortieth of a core at most, within these intervals. An exit is seen at once.
SHORTEST_TICK, LONGEST_TICK = 0.05, 0.25


class Abandoned(Exception):
    """Nobody is waiting for the record any more."""


class Watch:
    def __init__(self, spec: Spec, folder: Path, private_shm: bool, tree: Tree, pipe: int):
        self.spec, self.folder, self.private_shm = spec, folder, private_shm
        self.tree, self.pipe = tree, pipe
        self.record, self.output = Record(), Output()
        self.idleness, self.memory = Idleness(), Memory()
        self.started = self.ready_at = time.monotonic()
        self.deadline = self.started + spec.startup_seconds
        self.limit = spec.startup_bytes
        self.starting = True  # Imports may wait on anything, so only the deadline ends them.
        self.ready_bytes = self.events_read = self.extra_workers = 0

    def run(self) -> Record:
        record = self.record
        record.ending = self._follow()
        now = time.monotonic()
        record.seconds, record.seconds_since_ready = now - self.started, now - self.ready_at
        record.exit_status, record.survivors = self.tree.exit_status, len(self.tree.members)
        if record.ending in ("idle", "timeout"):
            record.stacks = self.tree.stacks(self.folder / cell.STACKS)
        record.shm_left = self._shm_files()
        self.tree.kill()
        while select.select([self.pipe], [], [], 0)[0] and self.output.read(self.pipe):
            pass
        record.output = self.output.text()
        record.printed_error = self.output.error.decode(errors="replace")
        record.idle_seconds, record.limit_bytes = self.spec.idle_seconds, self.limit
        record.peak_bytes, record.memory = self.memory.peak, self.memory.series
        return record

    def _follow(self) -> Ending:
        woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        sources = [0, woken, self.pipe]
        cpu = time.process_time()
        while (ending := self._look()) is None:
            tick = min(max(40 * (time.process_time() - cpu), SHORTEST_TICK), LONGEST_TICK)
            next_look = time.monotonic() + tick
            while (left := next_look - time.monotonic()) > 0:
                readable = select.select(sources, [], [], left)[0]
                if 0 in readable:
                    raise Abandoned
                if self.pipe in readable and not self.output.read(self.pipe):
                    sources.remove(self.pipe)
                if woken in readable:
                    os.read(woken, 4096)
                    break
            cpu = time.process_time()
        return ending

    def _look(self) -> Ending | None:
        running = self.tree.refresh()
        self._read_events()
        if running:
            self.memory.sample(self.tree, sum(self._shm_files().values()), self.limit)
        if self.memory.peak > self.limit:
            return "over-budget"
        if not running:
            return "ended"
        # A pass still has to exit cleanly. Nothing that follows a failure can change it.
        if self.record.result and self.record.result[0] != "pass":
            return "failed"
        signs = (self.events_read, (self.folder / cell.HEARTBEAT).stat().st_mtime_ns)
        idle = self.idleness.seconds(self.tree, signs)
        if idle >= self.spec.idle_seconds and not self.starting:
            return "idle"
        last = self.started + self.spec.startup_seconds + self.spec.timeout + MOST_EXTRA_SECONDS
        return "timeout" if time.monotonic() > min(self.deadline, last) else None

    def _shm_files(self) -> dict[str, int]:
        return shm.files(str(self.folder), self.private_shm)

    def _bytes_a_worker(self) -> int:
        if not self.spec.baseline:
            return self.ready_bytes
        workers: int = self.spec.settings["workers"]
        return max(self.spec.baseline - self.ready_bytes, 0) // max(workers, 1)

    def _read_events(self) -> None:
        with (self.folder / cell.EVENTS).open("rb") as events:
            events.seek(self.events_read)
            for line in events:
                if line.endswith(b"\n"):
                    self.events_read += len(line)
                    self._handle(json.loads(line))

    def _handle(self, event: dict[str, Any]) -> None:
        spec, record, now = self.spec, self.record, time.monotonic()
        match event.pop("event"):
            case "versions":
                record.versions = event["versions"]
            case "ready":
                record.ready, self.starting, self.ready_bytes = True, False, event["memory"]
                self.ready_at, self.deadline = now, now + spec.timeout
                self.limit = spec.baseline + spec.budget + spec.ready_copies * self.ready_bytes
                self.memory.peak = 0  # What an import needs for a moment is not the loader's.
                self.memory.add(self.ready_bytes)
            case "trainer-starting":
                self.starting, self.deadline = True, now + spec.startup_seconds
                self.limit += self.ready_bytes
            case "trainer-ready":
                self.starting, self.deadline = False, now + spec.timeout
            case "extra-workers" if event["count"] > self.extra_workers:
                self.limit += (event["count"] - self.extra_workers) * self._bytes_a_worker()
                self.extra_workers = event["count"]
            case "memory":
                self.memory.add(event["bytes"])
            case "note":
                record.notes.append(event["text"])
            case "series":
                record.series.append(event)
            case "result":
                record.result = record.result or (event["verdict"], event["detail"])

"""The supervisor's loop: follow a cell until it ends, or has to be ended."""

import functools
import json
import os
import resource
import select
import signal
import time
from pathlib import Path
from typing import Any

from ..runtime import cell, shm, shutdown
from ..runtime.clock import Stopwatch
from .folder import Folder
from .gauges import Idleness, Memory
from .output import Output
from .record import MOST_EXTRA_SECONDS, Ending, Record, Spec
from .tree import Tree

_PIPE_BYTES = 1 << 16
_JOIN_SECONDS = 5


class Abandoned(Exception):
    """Nobody is waiting for the record any more."""


class Monitor:
    # Looking takes this much of a core at most, within these intervals. An exit is seen at once.
    ticks, share_of_a_core = (0.05, 0.25), 1 / 60

    def __init__(self, spec: Spec, folder: Folder, tree: Tree, pipe: int):
        self.spec, self.folder, self.private_shm = spec, folder.path, folder.private_shm
        self.tree, self.pipe = tree, pipe
        self.record, self.output = Record(python=spec.python), Output()
        self.idleness, self.memory = Idleness(), Memory()
        self.clock, self.deadline = Stopwatch(), spec.startup_seconds
        self.last_deadline = spec.startup_seconds + spec.timeout + MOST_EXTRA_SECONDS
        self.ready_at = self.grew_at = 0.0
        self.grew_to = 0
        self.in_attempt = False  # A stall ends only the child's descendants.
        # A process's first thread has the process's id.
        self.callers, self.readers = {tree.root}, set[int]()
        self.limit = spec.startup_bytes
        self.starting = True  # Imports may wait on anything, so only the deadline ends them.
        self.ready_bytes = self.events_read = self.for_extra_workers = 0
        self.is_template = False
        self.began = {"start": time.monotonic()}  # Each phase.

    def run(self) -> Record:
        record = self.record
        cell_cpu, supervisor_cpu = _cpu_of_reaped(), time.process_time()
        record.ending = self._follow()
        if record.ending == "template":
            self._drain_output()
            return record
        now = self.clock.seconds()
        record.seconds, record.seconds_since_ready = now, now - self.ready_at
        record.readers = len(self.readers - self.callers)
        record.exit_status, record.survivors = self.tree.exit_status, len(self.tree.members)
        if record.ending in ("idle", "timeout"):
            record.stacks = self.tree.stacks(self.folder / cell.STACKS)
        record.shm_left = self._shm_files()
        self.let_finish()
        self.tree.kill()
        self._drain_output()
        ends = [*list(self.began.values())[1:], time.monotonic()]
        for (phase, began), ended in zip(self.began.items(), ends, strict=True):
            record.phases[phase] = max(ended - began, 0)
        record.phases["cell_cpu"] = _cpu_of_reaped() - cell_cpu
        record.phases["supervisor_cpu"] = time.process_time() - supervisor_cpu
        record.output = self.output.text()
        record.printed_error = self.output.error.decode(errors="replace")
        record.limit_bytes = self.limit
        record.peak_bytes, record.memory = self.memory.peak, self.memory.series
        return record

    def _drain_output(self) -> None:
        while select.select([self.pipe], [], [], 0)[0] and self.output.read(self.pipe):
            pass

    def let_finish(self) -> None:
        """Ask a child that has a user's files open to shut down, and wait unless it hangs."""
        if not self.spec.builds_users_objects or not self.tree.refresh():
            return
        self.tree.signal_root(shutdown.request_signal())
        self.idleness, written = Idleness(), 0
        deadline = self.clock.seconds() + self.spec.timeout
        while self.tree.refresh() and self.tree.exit_status is None:
            now, earlier, written = self.clock.seconds(), written, self.tree.bytes_stored()
            if written > earlier:
                deadline = now + self.spec.timeout
            # A loader joins its stuck workers one by one, each with a timeout.
            joins = _JOIN_SECONDS * len(self.tree.members) if self.idleness.in_long_wait else 0
            idle = self.idleness.seconds(self.tree, written, now)
            self.memory.sample(self.tree, 0, self.limit)
            runaway = self.memory.peak > 2 * self.limit
            if now > deadline or idle > self.spec.idle_seconds + joins or runaway:
                return
            if select.select([self.pipe], [], [], 0)[0]:
                self.output.read(self.pipe)
            time.sleep(0.02)

    def _follow(self) -> Ending:
        woken = _pipe_of_signals()
        sources = [0, woken, self.pipe]
        cpu = time.process_time()
        while (ending := self._look()) is None:
            tick = (time.process_time() - cpu) / self.share_of_a_core
            tick = min(max(tick, self.ticks[0]), self.ticks[1])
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
        if _is_full(self.folder):
            self.record.full_folder = str(self.folder.parent)
        if running:
            self.memory.sample(self.tree, sum(self._shm_files().values()), self.limit)
        if self.memory.peak > self.limit:
            return "over-budget"
        if not running:
            return "ended"
        if self.is_template:
            return "template"
        # A pass still has to exit cleanly. Nothing that follows a failure can change it.
        if self.record.result and self.record.result[0] != "pass":
            return "failed"
        ending = self._overdue()
        if ending and self.in_attempt and self.clock.seconds() < self.last_deadline:
            self._end_attempt(ending)
            return None
        return ending

    def _end_attempt(self, ending: Ending) -> None:
        stall = f"deadlock: every process was idle for {self.record.idle_seconds} s"
        if ending == "timeout":
            stall = f"timeout: still unfinished after {self.spec.timeout:.0f} s"
        stacks = self.tree.stacks(self.folder / cell.STACKS, of_root=False)
        cell.append_line(str(self.folder / cell.STALL), f"{stall}\n\n{stacks}")
        self.tree.kill_all_but_root()
        self.in_attempt, self.deadline = False, self.clock.seconds() + self.spec.timeout
        self.idleness = Idleness()

    def _overdue(self) -> Ending | None:
        spec, now = self.spec, self.clock.seconds()
        heartbeat = (self.folder / cell.HEARTBEAT).stat().st_mtime_ns
        # A writer that fills the pipe sleeps until we read. A warning now and then is no progress.
        signs = (self.events_read, heartbeat, self.output.size // _PIPE_BYTES)
        idle = self.idleness.seconds(self.tree, signs, now)
        late = now > min(self.deadline, self.last_deadline)
        patience = spec.idle_seconds
        if self.in_attempt and not spec.settings["kills"]:
            # A scenario may close a loader, whose threads see that only when they next wake.
            patience += spec.settings["wakes_every"]
        if self.idleness.in_long_wait and not late:
            # One collection can end the workers of several dropped loaders, each in turn.
            workers = max(spec.settings["workers"], len(self.tree.members) - 1, 1)
            patience += spec.join_seconds * workers
        if idle >= patience and not self.starting:
            self.record.idle_seconds = int(idle)
            return "idle"
        if self.starting or idle > 1 or self.memory.peak > self.grew_to + (1 << 20):
            self.grew_at, self.grew_to = now, self.memory.peak
        spins = spec.spin_seconds is not None and now - self.grew_at > spec.spin_seconds
        return "timeout" if late or spins else None

    def _shm_files(self) -> dict[str, int]:
        return shm.files(str(self.folder), self.private_shm)

    def _allow_for_workers(self, count: int, sizes: list[int]) -> None:
        share = self._bytes_a_worker()
        allowance = count * share + sum(max(size - share, 0) for size in sizes)
        self.limit += max(allowance - self.for_extra_workers, 0)
        self.for_extra_workers = max(allowance, self.for_extra_workers)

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
        spec, record, now = self.spec, self.record, self.clock.seconds()
        match event.pop("event"):
            case "versions":
                record.versions = event["versions"]
            case "template":
                self.is_template = True
            case "ready":
                self.began["work"] = event["at"]
                record.ready, self.starting, self.ready_bytes = True, False, event["memory"]
                self.ready_at, self.grew_at, self.deadline = now, now, now + spec.timeout
                self.limit = spec.baseline + spec.budget + spec.ready_copies * self.ready_bytes
                self.grew_to = 0
                self.memory.peak = 0  # What an import needs for a moment is not the loader's.
                self.memory.add(self.ready_bytes)
            case "trainer-starting":
                self.starting, self.deadline = True, now + spec.startup_seconds
                self.limit += self.ready_bytes
            case "trainer-ready":
                self.starting, self.deadline = False, now + spec.timeout
            case "built":
                self.limit += event["bytes"]
            case "caller":
                self.callers.add(event["pid"])
            case "attempt":
                self.in_attempt, self.deadline = event["running"], now + spec.timeout
            case "renew":
                self.deadline = now + spec.timeout
            case "scenario":
                record.scenarios.append(event)
                # Spawning workers for each of them can take a cell longer than any one may.
                self.last_deadline = now + spec.timeout + MOST_EXTRA_SECONDS
            case "required":
                record.required += event["names"]
            case "evidence" if event["name"] not in record.evidence:
                record.evidence.append(event["name"])
            case "reader":
                self.readers.add(event["thread"])
            case "lacks":
                record.lacks += event["features"]
            case "extra-workers":
                self._allow_for_workers(event["count"], event.get("sizes", []))
            case "memory":
                self.memory.add(event["bytes"])
            case "note":
                record.notes.append(event["text"])
            case "finding":
                record.findings.append(event)
            case "series":
                record.series.append(event)
            case "result":
                self.began.setdefault("exit", event.get("at", time.monotonic()))
                record.result = record.result or (event["verdict"], event["detail"])


@functools.cache
def _pipe_of_signals() -> int:
    """It can be read as soon as a child has ended."""
    woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    return woken


def _cpu_of_reaped() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _is_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    no_bytes = disk.f_blocks and disk.f_bavail * disk.f_frsize < 64 << 10
    return bool(no_bytes or (disk.f_files and not disk.f_favail))

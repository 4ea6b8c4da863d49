"""Running a user's command, or attaching to their job, and the result of that."""

import os
import shlex
import shutil
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import psutil

from ..environments import build
from ..environments.cache import BuildError
from ..plan import backends, catalogue, recipes
from ..plan.options import Request, spell
from ..report.text import printable
from ..run.results import CellResult, cell_of, storable
from ..supervisor.record import Record
from ..supervisor.tree import kill
from ..usage import UsageError
from . import stopping, symptoms
from .events import BOOT, Events
from .findings import Finding
from .job import Attached, Started
from .observer import Observation, Observer
from .signals import Relay
from .stalls import is_dead


def say(text: str) -> None:
    """From a thread, since the job may be stalled because nobody reads our shared stderr."""

    def write() -> None:
        # Or a terminal with `tostop` would suspend the job for what we wrote.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
        with suppress(OSError):
            os.write(2, f"\nloadercheck: {printable(text)}\n".encode(errors="backslashreplace"))

    threading.Thread(target=write, daemon=True).start()


@dataclass(frozen=True)
class Watched:
    command: Sequence[str]
    request: Request
    timeout: float | None = None
    memory: int | None = None
    pid: int | None = None  # Of a job that is already running, in place of a command.

    def run(
        self, on_start: Callable[[], None] = lambda: None
    ) -> tuple[Observation, symptoms.Symptoms]:
        with closing(Events()) as events:
            try:
                seen = self._attach(self.pid, events) if self.pid else self._start(events, on_start)
            except BuildError as error:
                unbuilt = Finding("setup-error", str(error))
                return Observation(), symptoms.Symptoms([unbuilt], [], [])
        return seen, symptoms.of(seen)

    def _attach(self, pid: int, events: Events) -> Observation:
        try:
            job = Attached(pid)
            os.listdir(f"/proc/{pid}/fd")
        except (psutil.NoSuchProcess, FileNotFoundError):
            raise UsageError(f"--pid: there is no process {pid}") from None
        except PermissionError:
            raise UsageError(f"--pid: run this as root, or as the owner of process {pid}") from None
        observer, left = Observer(job, events, self.timeout, self.memory, say), threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: left.set())
        observer.follow(left.wait)
        return observer.summary()

    def _start(self, events: Events, on_start: Callable[[], None]) -> Observation:
        variables = _variables(self.request) | events.variables()
        if not shutil.which(self.command[0], path=variables.get("PATH")):
            raise UsageError(f"{self.command[0]} is not a program that can be run")
        with closing(Relay(self.command)) as relay:
            try:
                job = Started(self.command, variables, relay)
            except OSError as error:
                raise UsageError(f"{self.command[0]} cannot be run: {error.strerror}") from None
            relay.begin(job.process)
            observer = Observer(job, events, self.timeout, self.memory, say)
            seen = observer.seen
            try:
                on_start()
                observer.follow(relay.pause)
                if seen.ending != "ended":
                    _stop(job, events, seen)
            except Exception as error:  # A failure of ours never ends the job.
                seen.failure = f"{type(error).__name__}: {error}"
                say(f"Watching has failed, and the job goes on without it. {seen.failure}")
                seen.exit_status = job.wait()
            return observer.summary()

    def result(self, seen: Observation, found: symptoms.Symptoms) -> CellResult:
        verdict = found.findings[0].verdict if found.findings else "pass"
        parts = [*(finding.text for finding in found.findings), *found.notes, found.stacks]
        flags = [("--backend", name) for name in self.request.backends]
        flags += [("--pin", pin) for pin in spell(self.request.pins)]
        flags += [("--timeout", f"{self.timeout:g}")] if self.timeout else []
        flags += [("--memory", f"{self.memory >> 10} KiB")] if self.memory else []
        target = ["--pid", str(self.pid)] if self.pid else ["--", *self.command]
        words = ["loadercheck", "watch", *(word for flag in flags for word in flag), *target]
        record = Record(seconds=seen.seconds, peak_bytes=seen.peak_bytes, memory=seen.memory)
        cell = cell_of(verdict, parts, record)
        cell.update(
            {
                "reproducer": "watch",
                "backend": "".join(self.request.backends) or "command",
                "pins": dict(self.request.pins),
                "versions": dict(self.request.pins),
                "command": storable(shlex.join(words), 20_000),
                "rule": "The command does not hang, grow or leave anything behind.",
                "budget_bytes": self.memory or 0,
                "limit_bytes": self.memory or 0,
                "series": [
                    {key: series[key] for key in ("process", "signal", "values")}
                    for series in found.series
                ],
            }
        )
        return cell


def _stop(job: Started, events: Events, seen: Observation) -> None:
    deadlock = seen.stall if seen.stall and seen.stall.hopeless else None
    if deadlock:
        say("The job is deadlocked, and is being stopped. The report follows.")
    dead = {waiter.pid for waiter in deadlock.waiters if is_dead(waiter)} if deadlock else set()
    workers = [member for member in job.members if member.pid in dead - {job.root}]
    seen.killed = stopping.stop(job, events, bool(deadlock), seen.interrupted, say)
    kill(workers)  # They would never notice that their parent has gone.


def _variables(request: Request) -> dict[str, str]:
    """The caller's own, with our hook, and a backend's environment if one is named."""
    variables, folders = dict(os.environ), [BOOT]
    if len(request.backends) > 1 or any(map(backends.TARGET.fullmatch, request.backends)):
        raise UsageError("--backend takes one built-in backend, whose environment runs the command")
    if request.backends or request.pins:
        backend = backends.load("".join(request.backends) or "reference", catalogue.find())
        # A package that the backend does not have is put in front of its environment.
        needs = tuple({name for name, _ in request.pins} - recipes.packages_of(backend))
        recipe = recipes.for_backend(backend, needs, request.pins, newest=False)
        if not request.backends and "python" not in dict(request.pins):
            recipe = recipes.in_own_interpreter((), request.pins, shutil.which("python") or "")
        environment = build.get(recipe)
        folders += environment.path
        variables["PATH"] = os.pathsep.join(
            [os.path.dirname(environment.python), os.environ["PATH"]]
        )
        variables |= dict(recipe.variables)
    folders += filter(None, [os.getenv("PYTHONPATH")])
    return variables | {"PYTHONPATH": os.pathsep.join(folders)}

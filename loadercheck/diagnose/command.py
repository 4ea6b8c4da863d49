"""Running a user's command under the supervisor."""

import os
import shlex
import shutil
import signal
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from ..environments import build
from ..environments.cache import BuildError
from ..plan import backends, catalogue, recipes
from ..plan.options import Request, spell
from ..run.results import CellResult, cell_of, storable
from ..supervisor import launch
from ..supervisor.record import Record, Spec
from ..usage import UsageError
from . import symptoms

DEADLOCK_SECONDS = 15
_NO_LIMIT = 2**62


@dataclass(frozen=True)
class Watched:
    command: Sequence[str]
    request: Request
    timeout: float | None = None
    memory: int | None = None

    def run(self) -> tuple[Record, symptoms.Symptoms]:
        try:
            variables = _variables(self.request)
        except BuildError as error:
            return Record(), symptoms.Symptoms(
                [symptoms.Finding("setup-error", str(error))], [], []
            )
        if not shutil.which(self.command[0], path=variables.get("PATH")):
            raise UsageError(f"{self.command[0]} is not a program that can be run")
        with ExitStack() as stack:
            streams = [os.dup(number) for number in range(3)]
            for stream in streams:
                stack.callback(os.close, stream)
            passed_on = (signal.SIGINT, signal.SIGTERM)
            # The job may already run when `start` returns. The supervisor inherits the mask.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, passed_on)
            try:
                supervisor = launch.start(replace(self._spec(variables), streams=streams))
                for number in passed_on:
                    earlier = signal.signal(number, lambda got, _: supervisor.send_signal(got))
                    stack.callback(signal.signal, number, earlier)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            record = launch.record_of(supervisor)
        return record, symptoms.of(record)

    def _spec(self, variables: dict[str, str]) -> Spec:
        return Spec(
            python="",
            variables=variables,
            settings={"folders": [], "watched": True},
            cwd=os.getcwd(),
            isolate_shm=False,
            startup_seconds=0,
            startup_bytes=self.memory or _NO_LIMIT,
            timeout=self.timeout or _NO_LIMIT,
            idle_seconds=DEADLOCK_SECONDS,
            baseline=0,
            budget=0,
            ready_copies=0,
            command=self.command,
        )

    def result(self, record: Record, found: symptoms.Symptoms) -> CellResult:
        verdict = found.findings[0].verdict if found.findings else "pass"
        parts = [*(one.text for one in found.findings), *found.notes, record.stacks]
        flags = [("--backend", name) for name in self.request.backends]
        flags += [("--pin", pin) for pin in spell(self.request.pins)]
        flags += [("--timeout", f"{self.timeout:g}")] if self.timeout else []
        flags += [("--memory", f"{self.memory >> 10} KiB")] if self.memory else []
        words = ["loadercheck", "watch", *(word for flag in flags for word in flag), "--"]
        cell = cell_of(verdict, parts, record)
        cell.update(
            {
                "reproducer": "watch",
                "backend": "".join(self.request.backends) or "command",
                "pins": dict(self.request.pins),
                "versions": dict(self.request.pins),
                "command": storable(shlex.join([*words, *self.command]), 20_000),
                "rule": "The command does not hang, grow or leave anything behind.",
                "budget_bytes": self.memory or 0,
                "limit_bytes": self.memory or 0,
                "series": found.series,
            }
        )
        return cell


def _variables(request: Request) -> dict[str, str]:
    """The caller's own, with the hook for stacks, and a backend's environment if one is named."""
    variables, folders = dict(os.environ), [launch.BOOT]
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

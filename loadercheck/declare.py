"""The two decorators with which a bug enters the corpus."""

from __future__ import annotations

import inspect
import re
from dataclasses import dataclass
from typing import Callable, Mapping, Sequence

from .backend import Backend
from .verdicts import FAILURES

KINDS = (
    "samples",
    "batches",
    "randomness",
    "sharding",
    "resuming",
    "mixing",
    "errors",
    "lifetime",
    "sharing",
    "leaks",
)
START_METHODS = ("fork", "spawn", "forkserver")
_UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


class DeclarationError(Exception):
    """A decorator's arguments are incomplete. The message says what to add."""


@dataclass(frozen=True)
class Reproducer:
    function: Callable[[Backend], None]
    reports: tuple[str, ...]
    kind: str
    timeout: float
    memory: int
    min_workers: int
    uses_workers: bool
    start_methods: tuple[str, ...]
    needs: tuple[str, ...]
    kills: bool
    remedy: str

    def __call__(self, backend: Backend) -> None:
        self.function(backend)

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def rule(self) -> str:
        """The first paragraph of the file's docstring: what a loader must do."""
        story = inspect.getdoc(inspect.getmodule(self.function)) or ""
        return " ".join(story.split("\n\n")[0].split())


@dataclass(frozen=True)
class Twin:
    verdict: str
    signature: str
    min_workers: int
    start_methods: tuple[str, ...]
    pins: Mapping[str, str]


def reproducer(
    *,
    report: str | Sequence[str] = (),
    kind: str = "samples",
    timeout: float | None = None,
    memory: str | None = None,
    min_workers: int = 0,
    uses_workers: bool = True,
    start_methods: Sequence[str] = (),
    needs: Sequence[str] = (),
    kills: bool = False,
    remedy: str = "",
) -> Callable[[Callable[[Backend], None]], Reproducer]:
    """Declare a function, named like its file, as a reproducer.

    report: the URL of each public report of this root cause.
    timeout: seconds, counted from the moment that the backend has been imported.
    memory: what the whole process tree may use above the backend's baseline, as "200 MiB".
    uses_workers: False for a rule that has nothing to do with workers; it runs once.
    start_methods: the only ones under which the rule applies.
    needs: packages that the function imports.
    kills: the reproducer signals a process. The backend then gets its polling interval to
        notice, and the errors that dying processes print do not fail the cell.
    remedy: what a user can do about a failure.
    """
    if not isinstance(timeout, (int, float)) or timeout <= 0:
        raise DeclarationError("no time budget: add timeout=SECONDS to @reproducer")
    if not (budget := bytes_of(str(memory))):
        raise DeclarationError('no memory budget: add one such as memory="200 MiB" to @reproducer')
    _require_among("kind", [kind], KINDS)
    _require_among("start method", _several(start_methods), START_METHODS)
    return lambda function: Reproducer(
        function=function,
        reports=_several(report),
        kind=kind,
        timeout=timeout,
        memory=budget,
        min_workers=min_workers,
        uses_workers=uses_workers,
        start_methods=_several(start_methods),
        needs=_several(needs),
        kills=kills,
        remedy=remedy,
    )


def twin(
    *,
    verdict: str,
    signature: str,
    min_workers: int = 0,
    start_methods: Sequence[str] = (),
    pins: Mapping[str, str] | None = None,
) -> Callable[[type[Backend]], type[Backend]]:
    """Declare the class `Twin` as the reference with one root cause put back.

    verdict, signature: how it must fail. The signature is a regular expression that is
        searched for in the diagnosis.
    min_workers, start_methods: where the fault shows, if that is narrower than the reproducer.
    pins: releases that carry the fault, for a twin that is a package's old version.
    """
    _require_among("a twin's verdict", [verdict], FAILURES)
    _require_among("start method", _several(start_methods), START_METHODS)
    if re.search(signature, ""):
        raise DeclarationError("a twin's signature matches anything: name the symptom")

    def declare(adapter: type[Backend]) -> type[Backend]:
        fault = Twin(verdict, signature, min_workers, _several(start_methods), dict(pins or {}))
        adapter.fault = fault  # type: ignore[attr-defined]
        return adapter

    return declare


def bytes_of(size: str) -> int:
    """0 for anything but a size such as "200 MiB"."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([KMG]iB)", size)
    return int(float(match[1]) * _UNITS[match[2]]) if match else 0


def _several(value: str | Sequence[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _require_among(what: str, values: Sequence[str], allowed: Sequence[str]) -> None:
    for value in values:
        if value not in allowed:
            raise DeclarationError(f"{what} is {value!r}: use one of {', '.join(allowed)}")

"""Runs the checks in the job's process: one on every split, or each that the host asks for."""

from __future__ import annotations

import functools
import os
from typing import Any, Callable

from ..backend import Backend
from ..child import outcome
from ..child.serve import answer_with
from ..runtime import cell, imports, procfs, shutdown
from ..verdicts import Unsupported
from .declare import NOT_FOR_THIS_JOB, Check, Split
from .probes import on_ranks
from .probes.jobs import Job, choose, jobs
from .probes.resuming import why_stateless
from .probes.workers import backend_of

Function = Callable[[Backend], None]


def prepared(function: Function) -> Function:
    """Build the job, unless new processes are to import and build it for themselves."""
    settings = cell.settings()
    shutdown.listen()
    if settings["ranks"]:
        on_ranks.load_torch()
    if not settings.get("builds_anew", isinstance(function, Check) and function.builds_anew):
        if settings["ranks"]:
            on_ranks.be_the_only_rank()
        jobs()
    return functools.partial(_on_every_split, function) if isinstance(function, Check) else function


def _described(job: Job, backend: Backend) -> Split:
    own = backend_of(job, backend)
    return Split(
        name=job.split,
        refusal=job.refusal,
        summary="" if job.refusal else job.summary,
        workers=None if job.loader is None else own.workers,
        start_method=own.start_method,
        indexed=job.indexed,
        stateless=why_stateless(job),
    )


def _splits(backend: Backend) -> list[Split]:
    return [_described(job, backend) for job in jobs()]


def _run(check: Check, backend: Backend, split: str) -> None:
    job = Job(split, None) if check.builds_anew else next(j for j in jobs() if j.split == split)
    choose(job)
    backend = backend_of(job, backend)
    cell.emit("extra-workers", count=backend.workers)
    if backend.workers < check.min_workers:
        raise Unsupported(f"the loader has num_workers={backend.workers}")
    if check.start_methods and backend.start_method not in check.start_methods:
        raise Unsupported(NOT_FOR_THIS_JOB)
    check(backend)


def _on_every_split(check: Check, backend: Backend) -> None:
    """As a cell of its own, under pytest."""
    describe = functools.partial(_splits, backend)
    splits = on_ranks.in_new_process(describe) if check.builds_anew else describe()
    usable, reasons = [split for split in splits if not split.refusal], []
    for split in usable:
        try:
            if reason := check.unless(split) if check.applies(split) else NOT_FOR_THIS_JOB:
                raise Unsupported(reason)
            _run(check, backend, split.name)
        except Unsupported as skipped:
            reasons.append(skipped)
    if len(reasons) == len(usable):
        raise reasons[0]


def serve(backend: Backend) -> None:
    def answer(asked: dict[str, Any]) -> object:
        if not asked:
            return _splits(backend)
        cell.renew_timeout()
        backend.workers = asked["workers"]
        earlier = len(cell.read_lines(cell.path(cell.EVENTS)))
        check = imports.resolve(asked["function"])
        result = outcome.of_call(functools.partial(_run, check, backend, asked["split"]))
        shutdown.raise_if_requested()
        events = cell.read_lines(cell.path(cell.EVENTS))[earlier:]
        said = [event for event in events if event["event"] in ("note", "series")]
        return {"result": result, "events": said, "bytes": procfs.resident(os.getpid())[0]}

    answer_with(answer)

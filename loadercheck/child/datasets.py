"""Runs the checks of a user's dataset: one on every split, or each that the host asks for."""

from __future__ import annotations

import functools
import os
from typing import Any, Callable

from ..backend import Backend
from ..declare import Reproducer
from ..runtime import cell, imports, procfs, shutdown
from ..user import on_ranks
from ..user.jobs import Job, choose, jobs
from ..user.workers import NOT_FOR_THIS_JOB, backend_of
from ..verdicts import Unsupported
from . import outcome
from .serve import answer_with

Check = Callable[[Backend], None]


def prepared(function: Check) -> Check:
    """Build the job, unless each rank is to import and build it for itself."""
    settings = cell.settings()
    shutdown.listen()
    if settings["ranks"]:
        on_ranks.load_torch()
    if not settings["on_ranks"]:
        if settings["ranks"]:
            on_ranks.be_the_only_rank()
        jobs()
    return (
        functools.partial(_on_every_split, function)
        if isinstance(function, Reproducer)
        else function
    )


def _jobs(backend: Backend) -> list[Job]:
    if cell.settings()["on_ranks"]:
        return [Job(split, None) for split in on_ranks.observed(backend)[0]]
    return jobs()


def _check(check: Any, backend: Backend, job: Job) -> None:
    choose(job)
    backend = backend_of(job, backend)
    cell.emit("extra-workers", count=backend.workers)
    if backend.workers < check.min_workers:
        raise Unsupported(f"the loader has num_workers={backend.workers}")
    if check.start_methods and backend.start_method not in check.start_methods:
        raise Unsupported(NOT_FOR_THIS_JOB)
    check(backend)


def _on_every_split(check: Check, backend: Backend) -> None:
    usable, reasons = [job for job in _jobs(backend) if not job.refusal], []
    for job in usable:
        try:
            _check(check, backend, job)
        except Unsupported as reason:
            reasons.append(reason)
    if len(reasons) == len(usable):
        raise reasons[0]


def _described(job: Job, backend: Backend) -> dict[str, Any]:
    own = backend_of(job, backend)
    return {
        "name": job.split,
        "refusal": job.refusal,
        "summary": "" if job.refusal else job.summary,
        "workers": None if job.loader is None else own.workers,
        "start_method": own.start_method,
        "indexed": job.indexed,
    }


def serve(backend: Backend) -> None:
    def answer(asked: dict[str, Any]) -> object:
        if not asked:
            return [_described(job, backend) for job in jobs()]
        cell.renew_timeout()
        backend.workers, name = asked["workers"], asked["split"]
        earlier = len(cell.read_lines(cell.path(cell.EVENTS)))

        def run() -> None:
            job = next(one for one in _jobs(backend) if one.split == name)
            _check(imports.resolve(asked["function"]), backend, job)

        result = outcome.of_call(run)
        shutdown.raise_if_requested()
        events = cell.read_lines(cell.path(cell.EVENTS))[earlier:]
        said = [one for one in events if one["event"] in ("note", "series")]
        return {"result": result, "events": said, "bytes": procfs.resident(os.getpid())[0]}

    answer_with(answer)

"""A user's job on real ranks, each of which imports and builds it, and the same job on one."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from contextlib import suppress
from typing import NamedTuple

from loadercheck import Backend, Unsupported
from loadercheck.fixtures.ranks import Rank, as_launched, run_ranks
from loadercheck.fixtures.sync import scratch
from loadercheck.runtime import cell, procfs
from loadercheck.verdicts import Finding

from . import draws, streams
from .jobs import Job, choose, jobs, this_job
from .reader import Reader
from .rows import Rows, rows_of
from .samplers import epoch_of, is_default, sampler_of
from .workers import backend_of, without_workers


class Share(NamedTuple):
    """What one rank reads. A job that runs alone has two passes in `rows` and `indices`."""

    length: int | None  # None for a stream.
    rows: list[Rows]  # A stream has one for each worker.
    indices: list[Rows]  # What the loader's sampler asks for.
    steps: int | None
    in_a_step: int  # The rows that it takes to give every worker a batch.
    gets_a_sampler: bool  # From code that we do not see: the user's own, or Lightning's.
    draws: list[draws.Draws]


def _indices(job: Job) -> list[int] | None:
    epoch = None if job.loader is None else epoch_of(sampler_of(job.loader)[1], 0)
    return None if epoch is None else epoch[0]


def _passes(job: Job, count: int, reader: Reader) -> list[Rows]:
    if not job.indexed:
        return streams.twice(reader) if count == 2 else [rows_of(reader.samples())]
    keys = _indices(job)
    if keys is None and job.loader is not None:
        return []
    passes = [rows_of(reader.samples(range(len(job.dataset)) if keys is None else keys))]
    return passes + _passes(job, 1, reader) if count == 2 and passes[0].ended else passes


def _steps(job: Job, rows: list[Rows], size: int) -> int | None:
    if job.indexed:
        with suppress(TypeError):  # A sampler need not have a length.
            return len(job.dataset if job.loader is None else job.loader)
    if job.indexed or not rows or not all(part.ended for part in rows):
        return None
    spare = 0 if getattr(job.loader, "drop_last", False) else size - 1
    return sum((len(part.rows) + spare) // size for part in rows)


def _share(backend: Backend, job: Job, passes: int) -> Share:
    choose(job)
    backend, size = backend_of(job, backend), Reader(job).batch_size or 1
    seen = draws.observed(backend, 1)[0] if passes == 1 else []
    rows: list[Rows] = []
    with suppress(Unsupported):
        rows = streams.by_worker(backend) if passes == 1 and not job.indexed else []
    with suppress(Unsupported):
        rows = rows or without_workers(backend, functools.partial(_passes, job, passes))
    epochs = [_indices(job) if job.indexed else None for _ in range(passes)]
    bare = job.loader is None or (job.in_lightning and is_default(sampler_of(job.loader)[1]))
    return Share(
        length=len(job.dataset) if job.indexed else None,
        rows=rows,
        indices=[Rows([{"index": str(n)} for n in one], True) for one in epochs if one is not None],
        steps=_steps(job, rows, size),
        in_a_step=size * (1 if job.indexed else max(backend.workers, 1)),
        gets_a_sampler=job.indexed and bare,
        draws=seen,
    )


def _on_a_rank(backend: Backend, rank: Rank) -> dict[str, Share]:
    if rank.world_size == 1:
        as_launched(rank)
    _keep_group()
    if not rank.number:
        cell.emit("trainer-starting")  # A build may wait on anything.
    found = [job for job in jobs() if not job.refusal]
    cell.emit("trainer-ready")
    cell.emit("built", bytes=procfs.resident(os.getpid())[0] * (1 + backend.workers))
    shares = {job.split: _share(backend, job, 2 if rank.world_size == 1 else 1) for job in found}
    rank.meet()  # Or its end would break a collective that another rank has yet to make.
    return shares


def _keep_group() -> None:
    """A script that starts a group of its own, perhaps on GPUs, gets the one that is there."""
    if distributed := sys.modules.get("torch.distributed"):
        vars(distributed)["init_process_group"] = lambda *args, **kwargs: None


def load_torch() -> None:
    """Before the user's module, which may ask for its rank as it is imported."""
    with suppress(ImportError):
        importlib.import_module("torch")


def be_the_only_rank() -> None:
    """For the checks that are not about ranks, of a job that asks for its rank."""
    as_launched(Rank(0, 1, scratch()))
    _keep_group()


@functools.lru_cache(maxsize=None)
def _observed(backend: Backend) -> list[dict[str, Share]] | Finding:
    job = functools.partial(_on_a_rank, backend)
    try:
        alone = run_ranks(job, 1, builds=True)
        return [*alone, *run_ranks(job, cell.settings()["ranks"], builds=True)]
    except Finding as finding:
        return finding


def observed(backend: Backend) -> list[dict[str, Share]]:
    """The job is built only once on each rank, also if that fails."""
    found = _observed(backend)
    if isinstance(found, Finding):
        raise found
    return found


def alone_and_on_ranks(backend: Backend) -> tuple[Share, list[Share]]:
    split = this_job().split
    alone, *ranks = (shares[split] for shares in observed(backend))
    return alone, ranks

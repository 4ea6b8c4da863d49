"""A user's job on real ranks, each of which imports and builds it, and the same job on one."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from contextlib import suppress
from typing import Callable, List, NamedTuple, Optional, Tuple, TypeVar

from loadercheck import Backend, Unsupported
from loadercheck.fixtures.ranks import Rank, as_launched, run_ranks
from loadercheck.fixtures.sync import scratch
from loadercheck.runtime import cell, procfs
from loadercheck.verdicts import Finding

from . import draws, streams
from .jobs import Job, choose, jobs, this_job, unwrapped
from .reader import Reader
from .rows import Rows, rows_of
from .samplers import added_by_lightning, epoch_of, sampler_of, through_the_framework
from .workers import backend_of, without_workers

T = TypeVar("T")


class Share(NamedTuple):
    """What one rank reads. A job that runs alone has two passes in `rows` and `indices`."""

    length: int | None  # None for a stream.
    rows: list[Rows]  # A stream has one for each worker.
    indices: list[Rows]  # What the loader's sampler asks for.
    steps: int | None
    in_a_step: int  # The rows that it takes to give every worker a batch.
    sampler: str  # The class of the loader's own. Empty if there is no loader.
    divided_by_framework: bool
    in_lightning: Share | None  # The same with the sampler that Lightning adds, if it adds one.
    draws: list[draws.Draws]


Epoch = Optional[Tuple[List[int], int]]  # A sampler's indices, and the items that they came in.


def _epoch(job: Job) -> Epoch:
    if job.loader is None or not job.indexed:
        return None
    if unwrapped(job.loader) is not job.loader:
        return through_the_framework(job.loader)
    return epoch_of(sampler_of(job.loader)[1], 0)


def _as_rows(epochs: list[Epoch]) -> list[Rows]:
    return [Rows([{"index": str(index)} for index in epoch[0]], True) for epoch in epochs if epoch]


def _passes(job: Job, epochs: list[Epoch], reader: Reader) -> list[Rows]:
    if not job.indexed:
        return streams.twice(reader) if len(epochs) == 2 else [rows_of(reader.samples())]
    passes: list[Rows] = []
    for epoch in epochs:
        if (epoch or job.loader is None) and all(earlier.ended for earlier in passes):
            passes.append(rows_of(reader.samples(epoch[0] if epoch else range(len(job.dataset)))))
    return passes


def _batches_of(count: int, job: Job, size: int) -> int:
    return count // size if getattr(job.loader, "drop_last", False) else -(-count // size)


def _steps(job: Job, rows: list[Rows], epoch: Epoch, size: int) -> int | None:
    if job.indexed:
        with suppress(TypeError):  # A sampler need not have a length.
            return len(job.dataset if job.loader is None else job.loader)
        if epoch is None:
            return None
        in_batches = sampler_of(job.loader)[0] == "batch_sampler"
        return epoch[1] if in_batches or job.in_framework else _batches_of(epoch[1], job, size)
    if not rows or not all(part.ended for part in rows):
        return None
    return sum(_batches_of(len(part.rows), job, size) for part in rows)


def _share(backend: Backend, job: Job, passes: int) -> Share:
    choose(job)
    backend, size = backend_of(job, backend), Reader(job).batch_size or 1
    if job.in_framework:  # The loader's own is None, and its batch sampler wraps the user's.
        size = getattr(job.loader, "total_batch_size", size * _ranks()) // _ranks() or 1
    epochs = [_epoch(job) for _ in range(passes)]
    seen = draws.observed(backend, 1)[0] if passes == 1 else []
    rows: list[Rows] = []
    with suppress(Unsupported):
        rows = streams.by_worker(backend) if passes == 1 and not job.indexed else []
    with suppress(Unsupported):
        rows = rows or without_workers(backend, functools.partial(_passes, job, epochs))
    share = Share(
        length=len(job.dataset) if job.indexed else None,
        rows=rows,
        indices=_as_rows(epochs),
        steps=_steps(job, rows, epochs[0], size),
        in_a_step=size * (1 if job.indexed else max(backend.workers, 1)),
        sampler="" if job.loader is None else type(sampler_of(job.loader)[1]).__name__,
        divided_by_framework=hasattr(job.loader, "base_dataloader"),
        in_lightning=None,
        draws=seen,
    )
    if (sampler := added_by_lightning(job)) is None:
        return share
    indices = _as_rows([epoch_of(sampler, 0) for _ in range(passes)])
    steps = _batches_of(len(indices[0].rows), job, size) if indices else None
    return share._replace(in_lightning=share._replace(rows=[], indices=indices, steps=steps))


def _ranks() -> int:
    return int(os.getenv("WORLD_SIZE", "1"))


def as_they_train(alone: Share, ranks: list[Share]) -> tuple[Share, list[Share]]:
    """With the sampler that is added later. Raises Unsupported if we cannot know that one."""
    if any(share.length != alone.length for share in ranks) or alone.length is None:
        return alone, ranks
    if not alone.sampler:
        raise Unsupported("it has an index, and the sampler that divides it is added later")
    added = [share.in_lightning for share in ranks if share.in_lightning]
    if not alone.in_lightning or not added:
        return alone, ranks
    if (ranks[0].steps or 0) < (alone.steps or 0):
        cell.note("Advice: your sampler divides the data, so set use_distributed_sampler=False.")
        return alone, ranks
    return alone.in_lightning, added


def in_new_process(function: Callable[[], T]) -> T:
    """What `function` returns in a process that imports and builds the job for itself."""

    def call(rank: Rank) -> T:
        if cell.settings()["ranks"]:
            as_launched(rank)
            _keep_group()
        _build(rank, workers=cell.settings()["workers"])
        return function()

    return run_ranks(call, 1, builds=True)[0]


def _build(rank: Rank, workers: int) -> list[Job]:
    if not rank.number:
        cell.emit("trainer-starting")  # A build may wait on anything.
    found = [job for job in jobs() if not job.refusal]
    cell.emit("trainer-ready")
    cell.emit("built", bytes=procfs.resident(os.getpid())[0] * (1 + workers))
    return found


def _on_a_rank(backend: Backend, rank: Rank) -> dict[str, Share]:
    if rank.world_size == 1:
        as_launched(rank)
    _keep_group()
    found = _build(rank, backend.workers)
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

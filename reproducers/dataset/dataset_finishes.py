"""Samples load, with no hang, crash or error.

A hang that comes only with forked workers is most often a lock or a thread pool that was in use
at the fork, as in lock_held_across_fork.
"""

from __future__ import annotations

import functools

from loadercheck import Backend, WrongData, reproducer
from loadercheck.runtime import cell
from loadercheck.user.jobs import this_job
from loadercheck.user.reader import Reader, for_a_while
from loadercheck.user.workers import in_workers


def read_a_share(workers: int, reader: Reader, number: int) -> int:
    samples = reader.samples(reader.keys[number:2048:workers])
    return sum(1 for _ in for_a_while(zip(range(2048), samples), 3))


@reproducer(
    report="https://github.com/pola-rs/polars/issues/17526",
    kind="errors",
    timeout=120,
    memory="4 GiB",
    remedy="Read the stack or the error above. If it comes only with forked workers, as in "
    "lock_held_across_fork, first use that library inside the worker, or start workers by spawn.",
)
def dataset_finishes(backend: Backend) -> None:
    job = this_job()
    count = sum(in_workers(backend, functools.partial(read_a_share, max(backend.workers, 1))))
    if not count:
        raise WrongData("the stream has no samples")
    cell.note(f"Read {count:,}{f' of {len(job.dataset):,}' if job.indexed else ''} samples.")
    if job.loader is not None:
        batches = sum(1 for _ in for_a_while(job.loader, 2))
        if not batches:
            raise WrongData("the loader yields no batch: is drop_last dropping them all?")
        cell.note(f"Took {batches:,} batches from the loader.")

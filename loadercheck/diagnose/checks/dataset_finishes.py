"""Samples load, with no hang, crash or error.

A hang that comes only with forked workers is most often a lock or a thread pool that was in use
at the fork, as in lock_held_across_fork.
"""

from __future__ import annotations

import functools
import re
import time
from typing import Any

from loadercheck import Backend, WrongData, WrongError
from loadercheck.runtime import cell

from ..declare import dataset_check
from ..probes.jobs import this_job
from ..probes.reader import Reader, for_a_while
from ..probes.workers import in_workers

_LONGEST_BATCH = 5  # Seconds. A slower one would pass for a hang, and take most of our time.


def read_a_share(workers: int, reader: Reader, number: int) -> tuple[int, float]:
    """How many samples were read, and about how long a batch of them takes."""
    samples = reader.samples(reader.keys[number:2048:workers])
    times = [time.monotonic() for _ in for_a_while(zip(range(2048), samples), 3)]
    each = (times[-1] - times[0]) / (len(times) - 1) if len(times) > 1 else 0
    return len(times), each * (reader.batch_size or 1)


def _count_batches(loader: Any) -> int:
    try:
        return sum(1 for _ in for_a_while(loader, 2))
    except Exception as error:
        # torch's first line only says which worker it was. The worker's own message comes last.
        message = re.search(r"Original Traceback.*\n(?: .*\n)+(.+)", str(error))
        if not message:
            raise
        raise WrongError(f"{message[1]}\n\n{error}") from None


@dataset_check(
    topic="loading",
    turn=20,
    report="https://github.com/pola-rs/polars/issues/17526",
    kind="errors",
    remedy="Read the stack or the error above. If it comes only with forked workers, as in "
    "lock_held_across_fork, first use that library inside the worker, or start workers by spawn.",
)
def dataset_finishes(backend: Backend) -> None:
    job = this_job()
    shares = in_workers(backend, functools.partial(read_a_share, max(backend.workers, 1)))
    count, seconds = sum(count for count, _ in shares), max(seconds for _, seconds in shares)
    if not count:
        raise WrongData("the stream has no samples")
    cell.note(f"Read {count:,}{f' of {len(job.dataset):,}' if job.indexed else ''} samples.")
    if job.loader is None:
        return
    if seconds > _LONGEST_BATCH:
        cell.note(f"Not checked: whole batches, which are slow: one takes about {seconds:.0f} s.")
    elif batches := _count_batches(job.loader):
        cell.note(f"Took {batches:,} batches from the loader.")
    else:
        drops = getattr(job.loader, "drop_last", False)
        raise WrongData(f"the loader yields no batch{', and has drop_last=True' if drops else ''}")

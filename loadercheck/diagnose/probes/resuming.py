"""A job's epoch as it goes on after a save, and as it goes on after a restore in a new process."""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from typing import Any, Iterator, NamedTuple

from loadercheck.runtime import cell

from .fingerprints import fingerprint
from .jobs import Job, jobs, unwrapped
from .reader import for_a_while
from .rows import PASS_SECONDS, Rows, rows_of

_SAVES_AFTER = (1, 4, 13)  # Batches: before, about where, and after a prefetch is used up.


class Save(NamedTuple):
    batches: int
    rows: int  # How many had come by then.
    state: bytes


def _has_state(thing: Any) -> bool:
    return hasattr(thing, "state_dict") and hasattr(thing, "load_state_dict")


def why_stateless(job: Job) -> str:
    # Accelerate's loader always has the methods, and they work only if the one inside it has them.
    if _has_state(unwrapped(job.loader)):
        return ""
    if not _has_state(job.dataset):
        return "it has no state_dict() and load_state_dict()"
    if job.loader is not None and job.loader.num_workers:
        return "the dataset's state is in its workers, where only a StatefulDataLoader can save it"
    return ""


def _built(split: str) -> tuple[Any, Any]:
    """What to iterate, and what has the state."""
    job = next(job for job in jobs() if job.split == split)
    source = job.dataset if job.loader is None else job.loader
    return source, job.loader if _has_state(unwrapped(job.loader)) else job.dataset


def _rows_in(batch: Any) -> list[Any]:
    """Undoes the usual collate: a mapping or a tuple of columns, or one array."""
    if isinstance(batch, Mapping):
        return [dict(zip(batch, row)) for row in _rows_in(tuple(batch.values()))]
    if getattr(batch, "ndim", 0):
        return list(batch)
    if isinstance(batch, (list, tuple)):
        is_column = [getattr(part, "ndim", 0) or isinstance(part, (list, tuple)) for part in batch]
        if batch and all(is_column) and len({len(part) for part in batch}) == 1:
            return list(zip(*batch))
        return list(batch) if isinstance(batch, list) else [batch]
    return [batch]


def _batches(source: Any) -> Iterator[list[Any]]:
    unbatched = not hasattr(source, "dataset") or getattr(source, "batch_size", 1) is None
    batched = getattr(source, "batch_sampler", None) is not None or not unbatched
    return (_rows_in(batch) if batched else [batch] for batch in source)


def uninterrupted(split: str) -> tuple[Rows, list[Save]]:
    """One epoch, or its start, with saves on the way."""
    source, stateful = _built(split)
    rows: list[dict[str, str]] = []
    saves = []
    batches = _batches(source)
    for count, batch in enumerate(for_a_while(batches, PASS_SECONDS), 1):
        rows += map(fingerprint, batch)
        if count in _SAVES_AFTER:
            saves.append(Save(count, len(rows), pickle.dumps(stateful.state_dict())))
    ended = next(batches, None) is None
    # After the last batch a loader may rightly go on with the next epoch.
    return Rows(rows, ended), [save for save in saves if save.rows < len(rows)]


def restored(split: str, save: Save, most: int) -> Rows:
    source, stateful = _built(split)
    cell.renew_timeout()
    stateful.load_state_dict(pickle.loads(save.state))
    samples = (row for batch in _batches(source) for row in batch)
    return rows_of(samples, 3 * PASS_SECONDS, most)

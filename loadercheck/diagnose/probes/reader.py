"""Reading some of a job's data, in whichever process."""

from __future__ import annotations

import itertools
import numbers
import random
import time
from typing import Any, Iterable, Iterator, TypeVar

from loadercheck.runtime import cell

from .jobs import Job

T = TypeVar("T")
READING_SECONDS = 5
_MOST_KEYS = 50_000


def for_a_while(items: Iterable[T], seconds: float = READING_SECONDS) -> Iterator[T]:
    """As many as there is time for after the first, which may have a buffer to fill."""
    deadline = None
    for item in items:
        cell.progress()
        yield item
        deadline = deadline or time.monotonic() + seconds
        if time.monotonic() > deadline:
            return


def _keys(job: Job) -> list[Any]:
    """Indices from all over the dataset, its two ends first. A sampler may have other keys."""
    sampler = getattr(job.loader, "sampler", None)
    if sampler is not None and iter(sampler) is not sampler:
        keys = list(itertools.islice(sampler, 512))
        if not all(isinstance(key, numbers.Integral) for key in keys):
            return keys
    length = len(job.dataset)
    picked = random.Random(cell.settings()["seed"]).sample(range(length), min(_MOST_KEYS, length))
    return list(dict.fromkeys([0, length - 1, *picked]))


class Reader:
    """The part of a job that travels to a worker."""

    def __init__(self, job: Job) -> None:
        self.dataset, self.indexed = job.dataset, job.indexed
        self.keys = _keys(job) if job.indexed else []
        self.collate_fn = getattr(job.loader, "collate_fn", None)
        batches = getattr(job.loader, "batch_sampler", None)
        size = getattr(job.loader, "batch_size", None) or getattr(batches, "batch_size", None)
        # A batch sampler may keep samples apart that cannot be collated together.
        own_batches = batches is not None and type(batches).__name__ != "BatchSampler"
        self.batch_size: int | None = 1 if own_batches else size

    def read(self, key: Any) -> Any:
        try:
            return self.dataset[key]
        except Exception as error:
            raise RuntimeError(f"sample {key} raised {type(error).__name__}: {error}") from error

    def samples(self, keys: Iterable[Any] | None = None) -> Iterator[Any]:
        """Those with these keys, or a pass over the stream."""
        if self.indexed:
            return map(self.read, self.keys if keys is None else keys)
        stream: Iterable[Any] = self.dataset
        return iter(stream)

    def collated(self, samples: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
        """Each sample, with the batch that it completes or None."""
        waiting = []
        for sample in samples:
            batch = None
            if self.collate_fn is not None:
                waiting.append(sample)
                if len(waiting) == (self.batch_size or 1):
                    batch, waiting = self.collate_fn(waiting if self.batch_size else sample), []
            yield sample, batch

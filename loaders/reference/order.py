"""Decide which indices make up each batch of an epoch."""

from __future__ import annotations

import operator
import zlib
from dataclasses import dataclass
from itertools import count, islice, repeat
from typing import Any, Iterable, Iterator, Sequence

import numpy as np

from .job import Job, Kind, Position
from .seeding import entropy


@dataclass
class Order:
    """A function of the seed and the epoch, so that resuming needs no more than a count."""

    job: Job
    shuffle: bool
    sampler: Any
    batch_sampler: Any
    seeds_sampler: bool

    def __len__(self) -> int:
        job = self.job
        if self.batch_sampler is not None:
            return len(self.shard(range(len(self.batch_sampler))))
        if job.kind is Kind.SHARDED:
            raise TypeError("the number of batches is unknown when a dataset shards itself")
        total = len(job.dataset if self.sampler is None else self.sampler)
        return len(self._starts(len(self.shard(range(total)))))

    def batches(self, position: Position) -> Iterator[Sequence[Any]]:
        """Return the indices of each batch from `position` on."""
        if self.job.kind is not Kind.MAP:
            return repeat(())
        if self.sampler is None and self.batch_sampler is None:
            return self._from_length(position.seed, position.epoch, position.batch)
        batches = self._from_sampler()
        if self.seeds_sampler:
            batches = self._seeded(batches, position.seed, position.epoch)
        last = None
        for last in islice(batches, position.batch):  # noqa: B007
            pass
        if position.checksum is not None and checksum(last or ()) != position.checksum:
            raise ValueError(
                "cannot resume: the sampler gives another order than when the state was saved; "
                "give the loader a seed, or restore the sampler first"
            )
        return batches

    def permutation(self, length: int, seed: int, epoch: int) -> Any:
        """Shuffle the same way on every rank."""
        indices = np.arange(length, dtype=np.min_scalar_type(length))
        # RandomState's stream is frozen, so a saved state outlives an upgrade of NumPy.
        np.random.RandomState(np.frombuffer(entropy(seed, epoch, "order"), "<u4")).shuffle(indices)
        return indices

    def shard(self, indices: Any) -> Any:
        """Take this rank's share. Nothing is repeated to make the shares equal."""
        job = self.job
        end = len(indices) - (len(indices) % job.world_size if job.drop_last else 0)
        return indices[job.rank : end : job.world_size]

    def _starts(self, length: int) -> range:
        size = self.job.batch_size or 1
        return range(0, length - (length % size if self.job.drop_last else 0), size)

    def _from_length(self, seed: int, epoch: int, skip: int) -> Iterator[Sequence[int]]:
        length, size = len(self.job.dataset), self.job.batch_size or 1
        mine = self.shard(self.permutation(length, seed, epoch) if self.shuffle else range(length))
        batches = (mine[start : start + size] for start in self._starts(len(mine))[skip:])
        # Lists, because pickling a range goes through the import system at both ends.
        return map(np.ndarray.tolist if self.shuffle else list, batches)

    def _from_sampler(self) -> Iterator[Sequence[Any]]:
        job = self.job
        if self.batch_sampler is not None:
            # Each is copied at once, since a sampler may refill the list that it yielded.
            for batches in _chunks(map(list, self.batch_sampler), job.world_size):
                for batch in self.shard(batches):
                    if not batch:
                        raise ValueError("batch_sampler gave an empty batch")
                    yield batch
            return
        size = (job.batch_size or 1) * job.world_size
        for chunk in _chunks(self.sampler, size):
            batch = self.shard(chunk)
            if batch and (len(chunk) == size or not job.drop_last):
                yield batch

    def _seeded(self, batches: Iterator[Any], seed: int, epoch: int) -> Iterator[Sequence[Any]]:
        seeder = self.job.seeder_class(self.sampler, self.batch_sampler)
        for number in count():
            with seeder.borrowed():
                seeder.seed(entropy(seed, epoch, "sampler", number))
                batch = next(batches, None)
            if batch is None:
                return
            yield batch


def _chunks(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    iterator = iter(items)
    while True:
        chunk = list(islice(iterator, size))
        if chunk:
            yield chunk
        if len(chunk) < size:
            return


def checksum(indices: Sequence[Any]) -> int | None:
    """Sum up a batch's indices, if they are of a kind that reads the same in another process."""
    try:
        plain = [index if isinstance(index, str) else operator.index(index) for index in indices]
    except TypeError:
        return None
    return zlib.crc32(" ".join(map(str, plain)).encode(errors="replace")) if plain else None

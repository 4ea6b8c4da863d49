"""Decide which indices make up each batch of an epoch."""

from __future__ import annotations

import operator
import zlib
from collections import deque
from dataclasses import dataclass
from itertools import chain, count, islice, repeat
from typing import Any, Iterable, Iterator, Sequence

import numpy as np

from .generators import entropy
from .job import Job, Kind, Position
from .ranks import Step, even_out, warn_uneven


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
            return self._count_batch_sampler()
        if job.kind is Kind.SHARDED:
            raise TypeError("the number of batches is unknown when a dataset shards itself")
        total = len(job.dataset if self.sampler is None else self.sampler)
        _, starts, ending = self._layout(range(total), None)
        return len(starts) + sum(bool(step[job.rank]) for step in ending)

    def says_empty(self) -> bool:
        """Say whether an empty epoch is to be expected, from the length of the source."""
        try:
            return not len(self)
        except (TypeError, NotImplementedError):
            return False

    def batches(self, position: Position) -> Iterator[Sequence[Any]]:
        """Return the indices of each batch from `position` on."""
        if self.job.kind is not Kind.MAP:
            return repeat(())
        if self.sampler is None and self.batch_sampler is None:
            return self._from_length(position)
        steps = self._from_sampler()
        if self.seeds_sampler:
            steps = self._seeded(steps, position.seed, position.epoch)
        if self.job.world_size > 1:
            steps = even_out(steps, self.job.uneven, position.legacy_batch)
        last = skip(steps, position.batch)
        if position.checksum is not None and last is not None:
            check_order(last[self.job.rank], position.checksum)
        return self._own_batches(steps)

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

    def _layout(self, indices: Any, legacy_batch: int | None) -> tuple[Any, range, list[Step]]:
        """Return this rank's share, where its plain batches start, and the steps after them."""
        job, size = self.job, self.job.batch_size or 1
        mine = self.shard(indices)
        whole, extra = divmod(len(indices), size * job.world_size)
        # A subclass that deals the samples in another way keeps its shares as they are.
        dealt = len(mine) == len(indices[job.rank :: job.world_size])
        if job.drop_last or not dealt or not 0 < extra < job.world_size:
            return mine, range(0, len(mine) - (len(mine) % size if job.drop_last else 0), size), []
        # Some ranks have one sample for a further step, and the others none.
        plain = max(whole - 1, 0)
        rest = [int(index) for index in indices[plain * size * job.world_size :]]
        if legacy_batch is not None:
            legacy_batch -= plain
        steps = even_out(self._deal(rest), job.uneven, legacy_batch)
        return mine, range(0, plain * size, size), list(steps)

    def _from_length(self, position: Position) -> Iterator[Sequence[int]]:
        job, size = self.job, self.job.batch_size or 1
        length = len(job.dataset)
        if position.batch > -(-length // (size * job.world_size)):
            raise ValueError("cannot resume: the epoch ends before the saved position")
        seed, epoch = position.seed, position.epoch
        indices = self.permutation(length, seed, epoch) if self.shuffle else range(length)
        mine, starts, ending = self._layout(indices, position.legacy_batch)
        batches = (mine[start : start + size] for start in starts[position.batch :])
        # Lists, because pickling a range goes through the import system at both ends.
        listed = map(np.ndarray.tolist if self.shuffle else list, batches)
        return chain(
            listed, list(self._own_batches(ending))[max(position.batch - len(starts), 0) :]
        )

    def _count_batch_sampler(self) -> int:
        job, sampler = self.job, self.batch_sampler
        whole, extra = divmod(len(sampler), job.world_size)
        if not extra:
            return whole
        # Running a sampler may change it. Unless it is a list, take its batches to be alike.
        if not isinstance(sampler, (list, tuple)):
            sampler = [range(getattr(sampler, "batch_size", None) or job.world_size)] * len(sampler)
        steps = even_out(self._deal_batches(sampler), job.uneven, None)
        return sum(bool(step[job.rank]) for step in steps)

    def _own_batches(self, steps: Iterable[Step]) -> Iterator[Sequence[Any]]:
        for step in steps:
            if self.job.uneven == "warn" and not all(step):
                warn_uneven()
            if step[self.job.rank]:
                yield step[self.job.rank]

    def _from_sampler(self) -> Iterator[Step]:
        if self.batch_sampler is not None:
            return self._deal_batches(self.batch_sampler)
        return self._deal(self.sampler)

    def _deal(self, indices: Iterable[Any]) -> Iterator[Step]:
        ranks = self.job.world_size
        size = (self.job.batch_size or 1) * ranks
        for chunk in _chunks(indices, size):
            if len(chunk) == size or not self.job.drop_last:
                yield [chunk[rank::ranks] for rank in range(ranks)]

    def _deal_batches(self, batches: Iterable[Iterable[Any]]) -> Iterator[Step]:
        ranks = self.job.world_size
        # Each is copied at once, since a sampler may refill the list that it yielded.
        for step in _chunks(map(list, batches), ranks):
            if not all(step):
                raise ValueError("batch_sampler gave an empty batch")
            yield step + [[]] * (ranks - len(step))

    def _seeded(self, steps: Iterator[Step], seed: int, epoch: int) -> Iterator[Step]:
        seeder = self.job.seeder_class(self.sampler, self.batch_sampler)
        for number in count():
            with seeder.borrowed():
                seeder.seed(entropy(seed, epoch, "sampler", number))
                step = next(steps, None)
            if step is None:
                return
            yield step


def skip(items: Iterator[Any], number: int) -> Any:
    """Pass over what a sampler gave before a state was saved, and return the last of it."""
    skipped = deque(enumerate(islice(items, number), 1), maxlen=1)
    reached, last = skipped[0] if skipped else (0, None)
    if reached < number:
        raise ValueError("cannot resume: the sampler ends before the saved position")
    return last


def check_order(indices: Sequence[Any], saved: int | None) -> None:
    if checksum(indices) != saved:
        raise ValueError(
            "cannot resume: the sampler gives another order than when the state was saved; "
            "give the loader a seed, or restore the sampler first"
        )


def _chunks(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    iterator = map(next, repeat(iter(items)))  # A second call of __iter__ might rewind it.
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

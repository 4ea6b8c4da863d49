"""Decide which indices make up each batch of an epoch."""

from __future__ import annotations

import operator
import zlib
from collections import deque
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, repeat
from typing import Any, Iterable, Iterator, Sequence

import numpy as np

from . import ranks
from .arguments import length_of
from .digest import digest
from .generators import Places, entropy, global_generators
from .job import CannotResume, Job, Kind, Position
from .ranks import Step, even_out
from .seeding import Seeder

_FIXED = (list, tuple, range, np.ndarray)  # Samplers that draw nothing.


@dataclass
class Order:
    """A function of the seed and the epoch, so that resuming needs no more than a count."""

    job: Job
    shuffle: bool
    sampler: Any
    batch_sampler: Any
    first_epoch: int = 0  # Above 0 if the loader goes on from one that it replaces.
    agreement: ranks.Agreement | None = None

    @property
    def source(self) -> Any:
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def __len__(self) -> int:
        job = self.job
        if self.batch_sampler is not None:
            return self._count_batch_sampler()
        if job.kind is Kind.SHARDED:
            raise TypeError("the number of batches is unknown when a dataset shards itself")
        total = len(job.dataset if self.sampler is None else self.sampler)
        _, starts, ending = self._layout(range(total))
        return len(starts) + sum(bool(step[job.rank]) for step in ending)

    def says_empty(self) -> bool:
        """Say whether an empty epoch is to be expected, from the length of the source."""
        return length_of(self) == 0

    def batches(self, position: Position) -> Iterator[Sequence[Any]]:
        """Return the indices of each batch from `position` on."""
        if self.job.kind is not Kind.MAP:
            return repeat(())
        if self.source is None:
            return self._from_length(position)
        steps, copied = self._from_sampler(self.source, position), None
        if self.job.reads_twice and type(self.source) not in _FIXED:
            source = ranks.stand_in(self.source, [self.job.dataset, *global_generators()])
            copied = self._from_sampler(source, position)
        return self._own_batches(self._compared(steps, copied, position.epoch, position.batch))

    def _compared(self, steps: Iterable[Any], copied: Any, epoch: int, first: int) -> Any:
        for number, step in enumerate(chain(steps, [None]), first):
            if copied is not None and digest(step) != digest(next(copied, None)):
                raise ranks.differ("two readings of the sampler differ")
            if self.agreement is not None:
                self.agreement.check(epoch, number, digest(step))
            if step is not None:
                yield step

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

    def _layout(self, indices: Any) -> tuple[Any, range, list[Step]]:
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
        steps = even_out(self._deal(rest), job.uneven, job.split, plain)
        return mine, range(0, plain * size, size), list(steps)

    def _from_length(self, position: Position) -> Iterator[Sequence[int]]:
        job, size = self.job, self.job.batch_size or 1
        length = len(job.dataset)
        if position.batch > -(-length // (size * job.world_size)):
            raise CannotResume("cannot resume: the epoch ends before the saved position")
        seed, epoch = position.seed, position.epoch
        if self.agreement is not None:
            self.agreement.check(epoch, 0, digest([length, self.shuffle and seed]))
        indices = self._shuffled(length, seed, epoch) if self.shuffle else range(length)
        mine, starts, ending = self._layout(indices)
        batches = (mine[start : start + size] for start in starts[position.batch :])
        # Lists, because pickling a range goes through the import system at both ends.
        listed = map(np.ndarray.tolist if self.shuffle else list, batches)
        return chain(
            listed, list(self._own_batches(ending))[max(position.batch - len(starts), 0) :]
        )

    def _shuffled(self, length: int, seed: int, epoch: int) -> Any:
        indices = self.permutation(length, seed, epoch - self.first_epoch)
        if self.first_epoch:
            # Only within each share, which is safe even if the ranks have built different loaders.
            rows = indices[: length - length % self.job.world_size].reshape(-1, self.job.world_size)
            rows[:] = rows[self.permutation(len(rows), seed, epoch)]
        return indices

    def _count_batch_sampler(self) -> int:
        job, sampler = self.job, self.batch_sampler
        whole, extra = divmod(len(sampler), job.world_size)
        if not extra:
            return whole
        # Running a sampler may change it. Unless it is a list, take its batches to be alike.
        if not isinstance(sampler, (list, tuple)):
            sampler = [range(getattr(sampler, "batch_size", None) or job.world_size)] * len(sampler)
        steps = even_out(self._deal_batches(sampler), job.uneven, job.split)
        return sum(bool(step[job.rank]) for step in steps)

    def _own_batches(self, steps: Iterable[Step]) -> Iterator[Sequence[Any]]:
        for step in steps:
            if not all(step):
                ranks.report_uneven(self.job.uneven)
            if step[self.job.rank]:
                yield step[self.job.rank]

    def _from_sampler(self, source: Any, position: Position) -> Iterator[Step]:
        job = self.job
        steps = self._deal(source) if self.batch_sampler is None else self._deal_batches(source)
        if not job.seeds_sampler or type(source) in _FIXED:
            return self._resume(steps, position)
        seeder = job.seeder_class(source, places=Places.search(source))
        with seeder.borrowed():
            seeder.start(partial(entropy, position.seed, position.epoch, "sampler"), {}, 0)
            steps = self._resume(seeder.each_step(steps), position)
            return _with_own_draws(steps, seeder, seeder.snapshot())

    def _resume(self, steps: Iterator[Step], position: Position) -> Iterator[Step]:
        """Even out the ranks, and pass over what they had been given before a state was saved."""
        if self.job.world_size > 1:
            steps = even_out(steps, self.job.uneven, self.job.split)
        skipped = deque(enumerate(islice(steps, position.batch), 1), maxlen=1)
        reached, last = skipped[0] if skipped else (0, None)
        if reached < position.batch:
            raise CannotResume("cannot resume: the sampler ends before the saved position")
        # Any rank may have saved it.
        if last and position.checksum not in (None, *map(checksum, last)):
            raise CannotResume(
                "cannot resume: the sampler gives another order than when the state was saved; "
                "give the loader a seed from the start, or restore the sampler first"
            )
        return steps

    def _deal(self, indices: Iterable[Any]) -> Iterator[Step]:
        shares = self.job.world_size
        size = (self.job.batch_size or 1) * shares
        for chunk in _chunks(indices, size):
            if len(chunk) == size or not self.job.drop_last:
                yield [chunk[rank::shares] for rank in range(shares)]

    def _deal_batches(self, batches: Iterable[Iterable[Any]]) -> Iterator[Step]:
        # Each is copied at once, since a sampler may refill the list that it yielded.
        for step in _chunks(map(list, batches), self.job.world_size):
            if not all(step):
                raise ValueError("batch_sampler gave an empty batch")
            yield step + [[]] * (self.job.world_size - len(step))


def _with_own_draws(steps: Iterator[Step], seeder: Seeder, resume: Any) -> Iterator[Step]:
    """Keep a sampler's draws apart from those that the caller makes between its steps."""
    while True:
        with seeder.borrowed():
            resume()
            step, resume = next(steps, None), seeder.snapshot()
        if step is None:
            return
        yield step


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

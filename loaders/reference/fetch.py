"""Load one batch. The same code runs in a worker and, without workers, in the caller."""

from __future__ import annotations

import reprlib
from contextvars import ContextVar
from itertools import islice
from typing import Any, Iterator, NamedTuple, NoReturn, Sequence

import numpy as np

from .collate import Allocate, Collator
from .errors import add_note
from .job import Job, Kind, Signal, Task


class WorkerInfo(NamedTuple):
    """Who is loading. A dataset that shards itself yields part `shard` of `num_shards`."""

    id: int
    num_workers: int
    rank: int
    world_size: int
    dataset: Any

    @property
    def shard(self) -> int:
        return self.id * self.world_size + self.rank

    @property
    def num_shards(self) -> int:
        return self.num_workers * self.world_size


class Identity:
    """Where `worker_info` looks: the whole of a worker, or one call in the caller's process."""

    of_process: WorkerInfo | None = None
    of_call: ContextVar[WorkerInfo | None] = ContextVar("worker_info")


def worker_info() -> WorkerInfo | None:
    """Describe the worker that is running this code, or return None outside one.

    An iterable dataset is told only if it sets `shards_itself = True`, and then even when there
    are no workers. Otherwise the loader divides it, and dividing it twice would lose samples.
    """
    return Identity.of_call.get(Identity.of_process)


class Fetcher:
    """Answers tasks for one worker."""

    collator_class = Collator

    def __init__(self, job: Job, worker_id: int = 0, allocate: Allocate = np.empty) -> None:
        self.job = job
        self.worker_id = worker_id
        self.allocate = allocate
        self.seeder = job.seeder_class(job.dataset, job.collate_fn)
        self._stream: Iterator[Any] = iter(())
        self._run: int | None = None
        self._batches_read = 0

    def fetch(self, task: Task) -> Any:
        """Return the batch that `task` asks for, or `Signal.END` past the end of a stream."""
        try:
            if self.job.kind is not Kind.MAP:
                return self._fetch_streamed(task)
            self.seed(task, self.job.rank, task.number)
            return self.collate(self.samples(task.indices), task.indices)
        except StopIteration as error:
            return self.stopped(error)

    def fetch_here(self, task: Task) -> Any:
        """Fetch in the caller's process, and leave no trace in it."""
        job = self.job
        info = WorkerInfo(0, 1, job.rank, job.world_size, job.dataset)
        token = Identity.of_call.set(info if job.kind is Kind.SHARDED else None)
        try:
            with self.seeder.borrowed():
                return self.fetch(task)
        finally:
            Identity.of_call.reset(token)

    def seed(self, task: Task, rank: int, batch: object) -> None:
        self.seeder.seed(self.seeder.key(task.seed, task.epoch, rank, batch))

    def stopped(self, error: BaseException) -> Any:
        """Handle a StopIteration from the user's code, which would pass for the epoch's end."""
        _raise_stopped(error)

    def samples(self, indices: Sequence[Any]) -> Iterator[Any]:
        """Yield the samples at `indices`. An exception learns which one it came from."""
        dataset = self.job.dataset
        if self.job.batched and getattr(type(dataset), "__getitems__", None):
            yield from self._samples_at_once(indices)
            return
        for index in indices:
            try:
                sample = dataset[index]
            except (Exception, SystemExit) as error:
                add_note(error, f"while loading sample {index!r}")
                if isinstance(error, StopIteration):
                    raise _Stopped from error
                raise
            yield sample

    def _samples_at_once(self, indices: Sequence[Any]) -> Any:
        try:
            samples = self.job.dataset.__getitems__(list(indices))
        except Exception as error:
            add_note(error, f"while loading {name_samples(indices)}")
            if isinstance(error, StopIteration):
                raise _Stopped from error
            raise
        if len(samples) != len(indices):
            raise ValueError(f"__getitems__ gave {len(samples)} for {name_samples(indices)}")
        return samples

    def collate(self, samples: Iterator[Any], names: Sequence[Any]) -> Any:
        collate_fn = self.job.collate_fn
        try:
            if collate_fn is None and self.job.batched:
                return self.collator_class(names, self.allocate).collate(samples)
            loaded = list(samples) if self.job.batched else next(samples)
        except _Stopped as carrier:
            return self.stopped(carrier.__cause__ or carrier)
        try:
            return loaded if collate_fn is None else collate_fn(loaded)
        except Exception as error:
            add_note(error, f"while collating {name_samples(names)}")
            raise

    def stream_batch(self, number: int) -> int:
        """Return which batch of this worker's own stream is batch `number` of the epoch."""
        if self.job.kind is Kind.SHARDED:
            return number // max(self.job.num_workers, 1)
        return number

    def _fetch_streamed(self, task: Task) -> Any:
        job = self.job
        sharded = job.kind is Kind.SHARDED
        # A strided stream gets the same draws in every worker of every rank. If it shuffles,
        # they must all see one order for their shares to add up.
        rank, worker = (job.rank, self.worker_id) if sharded else (0, 0)
        offset, stride = (0, 1) if sharded else (job.rank, job.world_size)
        size = (job.batch_size or 1) * stride
        if self._run != task.run:
            self.seed(task, rank, (worker, "start"))
            self._stream, self._run, self._batches_read = iter(job.dataset), task.run, 0
        wanted = self.stream_batch(task.number)
        while True:
            start = self._batches_read * size
            self.seed(task, rank, (worker, self._batches_read))
            chunk = self._read(start, size)
            self._batches_read += 1
            if self._batches_read > wanted or not chunk:
                break
        samples = chunk[offset::stride]
        if not samples or (job.drop_last and len(chunk) < size):
            return Signal.END
        if stride > 1:
            self.seed(task, job.rank, task.number)
        return self.collate(iter(samples), range(start + offset, start + len(chunk), stride))

    def _read(self, start: int, size: int) -> list[Any]:
        chunk: list[Any] = []
        try:
            for sample in islice(self._stream, size):
                chunk.append(sample)
        except Exception as error:
            add_note(error, f"while loading sample {start + len(chunk)} of the stream")
            raise
        if len(chunk) < size:
            self._stream = iter(())  # Some iterators start again when asked after their end.
        return chunk


class _Stopped(Exception):
    """Carries a StopIteration out of a generator, where Python would replace it."""


def _raise_stopped(error: BaseException) -> NoReturn:
    where = " ".join(getattr(error, "__notes__", ["while starting the stream"]))
    raise RuntimeError(f"{error!r} was raised {where}; this is not the end of the data") from error


def name_samples(indices: Sequence[Any]) -> str:
    shorten = reprlib.Repr()
    shorten.maxlist = 64
    return f"samples {shorten.repr(list(indices))}"

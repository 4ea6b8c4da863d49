"""Load one batch. The same code runs in a worker and, without workers, in the caller."""

from __future__ import annotations

import reprlib
from contextvars import ContextVar
from copy import copy
from typing import Any, Iterator, NamedTuple, NoReturn, Sequence

import numpy as np

from .collate import Allocate, Collator
from .errors import add_note
from .generators import KeptGenerators
from .job import Job, Kind, Signal, Task
from .streams import Receipt, StreamReader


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
        self._stream: tuple[int, StreamReader] | None = None
        held = () if job.kind is Kind.MAP else self.seeder.find_generators([job.dataset])
        self._kept = KeptGenerators(held)

    def fetch(self, task: Task) -> Any:
        """Return the batch that `task` asks for. That of a stream comes with a `Receipt`."""
        try:
            if self.job.kind is not Kind.MAP:
                return self.fetch_streamed(task)
            self.seed(task, self.job.rank, task.number)
            if self.job.batched and self.has_getitems():
                return self._fetch_at_once(task.indices)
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
        for index in indices:
            try:
                sample = dataset[index]
            except (Exception, SystemExit) as error:
                add_note(error, f"while loading sample {index!r}")
                if isinstance(error, StopIteration):
                    raise _Stopped from error
                raise
            yield sample

    def has_getitems(self) -> bool:
        return bool(getattr(type(self.job.dataset), "__getitems__", None))

    def _fetch_at_once(self, indices: Sequence[Any]) -> Any:
        try:
            loaded = self.job.dataset.__getitems__(copy(indices))
        except Exception as error:
            add_note(error, f"while loading {name_samples(indices)}")
            raise
        self.check_getitems(loaded, indices)
        if self.job.collate_fn is None:
            return self.collate(iter(loaded), indices)
        return self.call_collate_fn(loaded, indices)  # As it is: it may be a batch already.

    def check_getitems(self, loaded: Any, indices: Sequence[Any]) -> None:
        """Refuse a result that is neither the samples nor, given a collate_fn, a ready batch."""
        if self.job.collate_fn is not None:
            if not isinstance(loaded, list) or _are_columns(loaded, len(indices)):
                return
        elif hasattr(loaded, "keys"):
            raise TypeError(
                f"__getitems__ gave a {type(loaded).__name__}, not a list of samples: if that is "
                "a ready batch, pass a collate_fn that returns it"
            )
        if len(loaded) != len(indices):
            raise ValueError(f"__getitems__ gave {len(loaded)} for {name_samples(indices)}")

    def collate(self, samples: Iterator[Any], names: Sequence[Any]) -> Any:
        try:
            if self.job.collate_fn is None and self.job.batched:
                return self.collator_class(names, self.allocate).collate(samples)
            loaded = list(samples) if self.job.batched else next(samples)
        except _Stopped as carrier:
            return self.stopped(carrier.__cause__ or carrier)
        return self.call_collate_fn(loaded, names)

    def call_collate_fn(self, loaded: Any, names: Sequence[Any]) -> Any:
        try:
            return self.apply_collate_fn(loaded)
        except Exception as error:
            add_note(error, f"while collating {name_samples(names)}")
            raise

    def apply_collate_fn(self, loaded: Any) -> Any:
        return loaded if self.job.collate_fn is None else self.job.collate_fn(loaded)

    def fetch_streamed(self, task: Task) -> tuple[Any, Receipt]:
        job = self.job
        if self._stream is None or self._stream[0] != task.run:
            reader = StreamReader(job, task, self.worker_id, self.seeder, self._kept)
            self._stream = task.run, reader
        # Workers with streams of their own take turns.
        turns = max(job.num_workers, 1) if job.kind is Kind.SHARDED else 1
        placed, receipt = self._stream[1].read(task.number // turns)
        if task.replay or not placed:
            return Signal.END, receipt
        if job.kind is Kind.STRIDED and job.world_size > 1:
            self.seed(task, job.rank, task.number)
        places, samples = zip(*placed)
        return self.collate(iter(samples), places), receipt


def _are_columns(loaded: list[Any], rows: int) -> bool:
    try:
        return bool(loaded) and all(len(column) == rows for column in loaded)
    except TypeError:
        return False


class _Stopped(Exception):
    """Carries a StopIteration out of a generator, where Python would replace it."""


def _raise_stopped(error: BaseException) -> NoReturn:
    where = " ".join(getattr(error, "__notes__", ["while loading"]))
    raise RuntimeError(f"{error!r} was raised {where}; this is not the end of the data") from error


def name_samples(indices: Sequence[Any]) -> str:
    shorten = reprlib.Repr()
    shorten.maxlist = 64
    return f"samples {shorten.repr(list(indices))}"

"""Load one batch. The same code runs in a worker and, without workers, in the caller."""

from __future__ import annotations

import os
import reprlib
import sys
from contextvars import ContextVar
from copy import copy
from typing import Any, Callable, Iterator, NamedTuple, Sequence

import numpy as np

from . import torch_worker
from .collate import Allocate, Collator
from .errors import explain
from .generators import Named, entropy, saved_state
from .job import Job, Kind, Signal, Task
from .ranks import differ, stand_in
from .streams import Failure, Receipt, StreamReader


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
    run: int | None = None

    def __init__(self, job: Job, worker_id: int = 0, allocate: Allocate = np.empty) -> None:
        self.job, self.worker_id, self.allocate = job, worker_id, allocate
        self.seeder = job.seeder_class(job.dataset, job.collate_fn, places=job.places)
        self.initialised: Named = {}  # The states in which worker_init_fn put generators.
        self._held: Named | None = None
        # Copies of a strided stream get the same draws, or their shares would not add up.
        self._owner = (0, 0) if job.kind is Kind.STRIDED else (job.rank, worker_id)

    def initialise(self, seed: int, epoch: int) -> None:
        """Prepare a worker's process, and call worker_init_fn."""
        job = self.job
        if job.kind is Kind.MAP:  # A stream is not told, since it would divide itself again.
            key = entropy(seed, epoch, job.share, ("worker", self.worker_id))
            torch_worker.announce(job, self.worker_id, int.from_bytes(key[:7], "little"))
        if job.worker_init_fn is None:
            return
        rank, worker = self._owner
        job.seeder_class().seed(self.seeder.key(seed, epoch, rank, ("init", worker)))
        old, states = self.seeder.generators(), self.seeder.states()
        before = {id(old[name]): state for name, state in states.items()}
        job.worker_init_fn(self.worker_id)
        self.seeder = job.seeder_class(job.dataset, job.collate_fn, places=job.places)
        if job.stream_generators != "reseed" or job.kind is Kind.SHARDED:
            new, states = self.seeder.generators(), self.seeder.states()
            self.initialised = {n: s for n, s in states.items() if s != before.get(id(new[n]))}

    def fetch(self, task: Task) -> Any:
        """Return the batch that `task` asks for. That of a stream comes with a `Receipt`."""
        if self.run != task.run:
            self.start(task)
            self.run = task.run
        if self.job.kind is not Kind.MAP:
            return self.fetch_streamed(task)
        had_torch = "torch" in sys.modules
        self.seed(task)
        if self.job.batched and self.has_getitems():
            batch = self._fetch_at_once(task.indices)
        else:
            batch = self.collate(self.samples(task.indices), task.indices)
        # If the dataset has only now imported torch, it drew from that unseeded.
        again = self.job.seeded and not had_torch and "torch" in sys.modules
        return self.fetch(task) if again else batch

    def fetch_here(self, task: Task) -> Any:
        """Fetch in the caller's process, and leave no trace in it."""
        job, workers = self.job, self.job.num_workers or 1
        info = WorkerInfo(self.worker_id, workers, job.rank, job.world_size, job.dataset)
        token = Identity.of_call.set(info if job.kind is Kind.SHARDED else None)
        try:
            with self.seeder.borrowed():
                return self.fetch(task)
        finally:
            Identity.of_call.reset(token)

    def seed(self, task: Task) -> None:
        self.seeder.seed(self.seeder.key(task.seed, task.epoch, self.job.share, task.number), True)

    def samples(self, indices: Sequence[Any]) -> Iterator[Any]:
        """Yield the samples at `indices`. An exception learns which one it came from."""
        dataset = self.job.dataset
        for index in indices:
            try:
                sample = dataset[index]
            except (Exception, SystemExit) as error:
                explain(error, f"while loading sample {index!r}")
                raise
            yield sample

    def has_getitems(self) -> bool:
        return bool(getattr(type(self.job.dataset), "__getitems__", None))

    def _fetch_at_once(self, indices: Sequence[Any]) -> Any:
        loaded = _call(self.job.dataset.__getitems__, copy(indices), "loading", indices)
        self.check_getitems(loaded, indices)
        if self.job.collate_fn is None:
            return self.collate(iter(loaded), indices)
        return _call(self.apply_collate_fn, loaded, "collating", indices)  # It may be a batch.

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
        if self.job.collate_fn is None and self.job.batched:
            return self.collator_class(names, self.allocate).collate(samples)
        loaded = list(samples) if self.job.batched else next(samples)
        return _call(self.apply_collate_fn, loaded, "collating", names)

    def apply_collate_fn(self, loaded: Any) -> Any:
        return loaded if self.job.collate_fn is None else self.job.collate_fn(loaded)

    def start(self, task: Task) -> None:
        """Begin an epoch, or the rest of one."""
        job, seeder = self.job, self.seeder
        if job.kind is Kind.MAP:
            seeder.spared = self.initialised
            turn = task.number // max(job.num_workers, 1)
            seeder.restart(self.initialised, task.epoch, job.share, turn)
            return
        if self._held is None:  # Nothing has seeded them yet.
            keeps = job.stream_generators != "reseed"
            self._held = {name: saved_state(each) for name, each in seeder.held.items() if keeps}
        kept, saved = {**self._held, **self.initialised}, dict(task.starts or ())
        copies = [stand_in(job.dataset, seeder.generators().values())] if job.reads_twice else []
        rank, worker = self._owner
        self._readers: dict[StreamReader, Callable[[], object]] = {}  # With their generators.

        def key(step: object) -> bytes:
            return seeder.key(task.seed, task.epoch, rank, (worker, step))

        for dataset in [job.dataset, *copies]:
            seeder.start(key, kept, task.epoch)
            seeder.restart({} if task.foreign else saved)
            starts = {n: saved_state(each) for n, each in seeder.generators().items() if n in kept}
            reader = StreamReader(job, dataset, seeder.each_step)
            self._readers[reader] = seeder.snapshot()
        self._starts: Any = list(map(list, starts.items())) or None
        # Whether these decide the order or add noise cannot be seen, and only one would be right.
        doubtful = set() if job.stream_generators else self._held.keys() - self.initialised.keys()
        doubtful.update(n for n in starts if task.foreign and saved.get(n, starts[n]) != starts[n])
        self._off_limits = {name: starts[name] for name in doubtful}

    def fetch_streamed(self, task: Task) -> tuple[Any, Receipt]:
        job = self.job
        # Workers with streams of their own take turns.
        turns = max(job.num_workers, 1) if job.kind is Kind.SHARDED else 1
        (placed, receipt), *copies = [self._read(r, task.number // turns) for r in self._readers]
        if any(copied.after != receipt.after for _, copied in copies):
            raise differ(f"two readings of the stream differ at batch {task.number}")
        receipt, self._starts = receipt._replace(starts=self._starts), None
        if task.replay or not placed:
            return Signal.END, receipt
        if job.collate_fn is not None:
            self.seed(task)
        return self.collate_streamed(placed), receipt

    def _read(self, reader: StreamReader, step: int) -> tuple[list[Any], Receipt]:
        job, seeder = self.job, self.seeder
        others_draw = job.collate_fn is not None or job.reads_twice or not job.num_workers
        if others_draw:
            self._readers[reader]()
        read = reader.read(step)
        if others_draw:
            self._readers[reader] = seeder.snapshot()
        if any(saved_state(seeder.generators()[n]) != s for n, s in self._off_limits.items()):
            raise ValueError(
                "the stream shards itself and draws from a generator of its own, which its workers "
                'would copy or another rank\'s state cannot restore. Pass stream_generators="keep" '
                'if every shard must draw alike, as to shuffle before dividing, or "reseed" if '
                'each needs its own draws. With "keep", resume each rank from its own state.'
            )
        return read

    def collate_streamed(self, placed: list[Any]) -> Any:
        """Return the batch, or a `Failure` that can reach the caller."""
        places, samples = zip(*placed)
        failure = samples[0]
        if not isinstance(failure, Failure):
            try:
                return self.collate(iter(samples), places)
            except Exception as error:
                failure = Failure(error)
        courier, name = self.job.courier_class(), f"worker {self.worker_id} (pid {os.getpid()})"
        return Failure(courier.pack(failure.error, name)) if self.job.num_workers else failure


def _call(function: Callable[[Any], Any], argument: Any, doing: str, names: Sequence[Any]) -> Any:
    try:
        return function(argument)
    except Exception as error:
        explain(error, f"while {doing} {name_samples(names)}")
        raise


def _are_columns(loaded: list[Any], rows: int) -> bool:
    try:
        return bool(loaded) and all(len(column) == rows for column in loaded)
    except TypeError:
        return False


def name_samples(indices: Sequence[Any]) -> str:
    shorten = reprlib.Repr()
    shorten.maxlist = 64
    return f"samples {shorten.repr(list(indices))}"

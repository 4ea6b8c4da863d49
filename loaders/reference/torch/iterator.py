"""One epoch by torch's rules: its sampler's order, `in_order=False`, pinning and warnings."""

from __future__ import annotations

import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any, Iterator, NoReturn, Sequence

import torch
from torch.utils.data import _utils

from ..digest import digest
from ..iterator import LoaderIterator, Outcome, replaced
from ..job import CannotResume, Job, Kind, Position, Task
from ..order import Order
from ..roster import Roster
from ..streams import Receipt, StreamChecker, check_resumed
from ..team import WorkerTimeout
from .state import Progress, set_states, states_of


@dataclass
class SamplerOrder(Order):
    """The order of torch's own sampler. `setup` is torch's iterator, which has loaded nothing."""

    setup: Any = None
    generators: Sequence[Any] = ()

    def __len__(self) -> int:
        return len(self.sampler if self.job.kind is Kind.MAP else self.job.dataset)

    def batches(self, position: Position) -> Iterator[Sequence[Any]]:
        if self.job.kind is not Kind.MAP:
            return repeat(())
        indices = map(next, repeat(self.setup._sampler_iter))
        return map(_copied, indices if self.job.batched else ([index] for index in indices))


def _copied(batch: Any) -> Any:
    """A sampler may refill its list, and a view would take its whole tensor to the worker."""
    if isinstance(batch, torch.Tensor):
        return batch.clone()
    if isinstance(batch, list) or not hasattr(batch, "__len__"):
        batch = list(batch)
        if batch and isinstance(batch[0], torch.Tensor):
            return [_copied(index) if torch.is_tensor(index) else index for index in batch]
    return batch


class OwnStreams(StreamChecker):
    """Each worker has a stream of its own, and on a resume replays what it had delivered."""

    def __init__(self, job: Job, position: Position) -> None:
        super().__init__(job, position)
        assert isinstance(position, Progress)
        self.checksums, self.foreign = position.checksums, position.foreign
        self.live = set(range(job.num_workers or 1))

    @property
    def ended(self) -> bool:
        return not self.live

    def accept(self, task: Task, batch: Any, receipt: Receipt) -> None:
        self.checksum = receipt.checksum
        if task.replay and not self.foreign:
            waiver = "set the loader's check_resume to False"
            check_resumed(self.checksums[task.worker], receipt, waiver)
        if receipt.checksum is None:
            self.live.discard(task.worker)


class TorchIterator(LoaderIterator):
    checker_class = OwnStreams
    checker: OwnStreams | None
    order: SamplerOrder
    position: Progress

    def __init__(
        self, order: SamplerOrder, roster: Roster, position: Progress, loader: Any
    ) -> None:
        self.setup, self.in_order = order.setup, loader.in_order
        workers = order.job.num_workers
        if order.job.kind is Kind.MAP:  # Its state may be from another number of workers.
            position.delivered = position.checksums = ()
        position.delivered = position.delivered or (0,) * (workers or 1)
        position.checksums = position.checksums or (None,) * (workers or 1)
        self._asked = list(position.delivered)  # Of each worker's stream.
        self._numbered: Iterator[tuple[int, Sequence[Any]]] | None = None
        self.streams_generators: list[Any] = []  # Those that a replay in this process drew from.
        if position.resumed and order.job.kind is Kind.MAP:
            self._start(order, position)
        super().__init__(order, roster, position, 0, loader.timeout)
        try:
            if self.checker is not None:
                self._replay()
            self.prefetch = workers * (loader.prefetch_factor or 2)
            if self.team is not None:
                self._prefetch()
        except BaseException as fatal:
            self._abort(fatal)
            raise

    def _replay(self) -> None:
        """Open the streams in `iter()`, as torch does, and pass over what they had delivered."""
        counts = [(worker, count) for worker, count in enumerate(self._asked) if count]
        tasks = [self._stream_task(w, count - 1)._replace(replay=True) for w, count in counts]
        if self.team is None:
            self.fetcher().start(self._stream_task(0, 0))
        if self.position.resumed:
            self._start(self.order, self.position)
        if self.team is None:
            for task in tasks:
                self._replay_here(task)
            return
        for task in tasks:
            self.team.submit(task)
        for task in tasks:
            read, error = self.team.collect(task, 0)  # The timeout is for one batch.
            if error is not None:
                raise error
            self.checked(task, *read)

    def _replay_here(self, task: Task) -> None:
        """If it gives the saved samples, nothing else drew from the generators that it uses.

        They then go on from where it leaves them, or a second resume could not repeat the epoch.
        """
        generators, is_checked = self.order.generators, self.position.checksums[0] is not None
        before = states_of(generators)
        self.checked(task, *self.fetcher().fetch(task))
        if is_checked:
            states = zip(generators, before, states_of(generators))
            self.streams_generators = [generator for generator, old, new in states if old != new]

    def __len__(self) -> int:
        return len(self.order.sampler)

    def __getstate__(self) -> NoReturn:
        raise NotImplementedError("a DataLoader's iterator cannot be pickled")

    def _start(self, order: SamplerOrder, position: Progress) -> Iterator[Any]:
        """Begin on the sampler, and pass over what had been delivered before a resume."""
        set_states(order.generators, position.at_first)
        position.at_first = states_of(order.generators)
        self._numbered = numbered = enumerate(order.batches(position))
        if position.resumed and not position.batch:
            self._numbered = chain(list(islice(numbered, 1)), numbered)  # It draws at the first.
        elif position.resumed and order.job.kind is Kind.MAP:
            wanted = {*position.owed, position.batch - 1}
            kept = {n: batch for n, batch in islice(numbered, position.batch) if n in wanted}
            if not position.foreign:
                _check_order(kept.get(position.batch - 1), position.checksum)
            self._numbered = chain([(n, kept[n]) for n in position.owed if n in kept], numbered)
        return self._numbered

    def next_task(self) -> Task | None:
        numbered = self._numbered or self._start(self.order, self.position)
        if self.checker is not None:
            if not self.checker.live:
                return None
            live = sorted(self.checker.live, key=lambda worker: (self._asked[worker], worker))
            worker = live[0] if self.in_order else self._least_busy(live)
            self._asked[worker] += 1
            return self._stream_task(worker, self._asked[worker] - 1)
        number, indices = next(numbered, (0, None))
        if indices is None:
            return None
        workers = range(len(self._asked))
        worker = number % len(workers) if self.in_order else self._least_busy(workers)
        return Task(self.run, self.position.seed, 0, number, indices, worker)

    def _stream_task(self, worker: int, place: int) -> Task:
        position, number = self.position, place * len(self._asked) + worker
        starts = self._saved_starts[worker] if place <= position.delivered[worker] else None
        return Task(self.run, position.seed, position.epoch, number, (), worker, starts=starts)

    def _least_busy(self, workers: Sequence[int]) -> int:
        load = Counter(task.worker for task in self.pending)
        return min(workers, key=lambda worker: load[worker])

    def take(self) -> Outcome:
        assert self.team is not None
        try:
            if not self.in_order:
                ready = self.team.first_answered(self.pending, self.timeout)
                del self.pending[[task.number for task in self.pending].index(ready.number)]
                self.pending.appendleft(ready)
            return super().take()
        except WorkerTimeout as error:  # With torch, the caller may ask again and wait longer.
            return self.pending[0], None, error.with_traceback(None)

    def record(self, task: Task) -> None:
        position = self.position
        position.rank = self.job.identity
        if self.checker is not None:
            position.batch += 1
            steps = task.number // len(self._asked) + 1  # Some may have ended in an error.
            position.delivered = replaced(position.delivered, task.worker, steps)
            position.checksums = replaced(position.checksums, task.worker, self.checker.checksum)
            return
        if task.number >= position.batch:
            position.batch, position.last_indices = task.number + 1, task.indices
        if position.owed or not self.in_order:
            owed = {*position.owed, *(each.number for each in self.pending)} - {task.number}
            position.owed = tuple(sorted(number for number in owed if number < position.batch))

    def next_batch(self) -> tuple[Any, BaseException | None]:
        setup = self.setup
        with torch.autograd.profiler.record_function(
            "enumerate(DataLoader)#TorchIterator.__next__"
        ):
            batch, error = super().next_batch()
            if error is None and setup._pin_memory:
                batch = _utils.pin_memory.pin_memory(batch, setup._pin_memory_device)
        reported = setup._IterableDataset_len_called
        if error is None and reported is not None and self.position.batch > reported:
            warnings.warn(
                f"Length of IterableDataset {setup._dataset} was reported to be {reported}, but "
                f"{self.position.batch} samples have been fetched. For multiprocessing "
                "data-loading, this can mean that every worker yields the whole stream.",
                stacklevel=3,
            )
        try:
            return batch, error
        finally:
            del error  # Its traceback can lead to this frame: a cycle.


def _check_order(last: Sequence[Any] | None, saved: int | None) -> None:
    if last is None:
        raise CannotResume("cannot resume: the sampler ends before the saved position")
    if saved is not None and digest(last) != saved:
        raise CannotResume(
            "cannot resume: the sampler gives another order than when the state was saved. "
            "Restore the sampler first, or start the epoch again without the state"
        )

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
from ..iterator import LoaderIterator, Outcome
from ..job import Job, Kind, Position, Task
from ..order import Order
from ..roster import Roster
from ..streams import Receipt, StreamChecker, check_resumed
from .state import Progress, set_states, states_of

_COUNTS = ("batch", "last_indices", "owed", "delivered", "checksums")


@dataclass
class SamplerOrder(Order):
    """The order of torch's own sampler. `setup` is torch's iterator, which has loaded nothing."""

    setup: Any
    generators: list[Any]

    def __len__(self) -> int:
        return len(self.sampler if self.job.kind is Kind.MAP else self.setup._dataset)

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
        self.delivered, self.checksums = position.delivered, position.checksums
        self.same_rank = position.rank == job.rank
        self.live = set(range(job.num_workers or 1))

    @property
    def ended(self) -> bool:
        return not self.live

    def accept(self, task: Task, batch: Any, receipt: Receipt) -> Any:
        self.checksum = receipt.checksum
        delivered, checksum = self.delivered[task.worker], self.checksums[task.worker]
        last = task.number // len(self.delivered) == delivered - 1
        if task.replay and self.same_rank and (last or receipt.checksum is None):
            check_resumed(checksum, receipt.checksum, "set the loader's check_resume to False")
        if receipt.checksum is None:
            self.live.discard(task.worker)
        return batch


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
        position.delivered = position.delivered or (0,) * (workers or 1)
        position.checksums = position.checksums or (None,) * (workers or 1)
        self._asked = [0] * (workers or 1)  # Of each worker's stream.
        self._numbered: Iterator[tuple[int, Sequence[Any]]] | None = None
        if position.resumed:
            self._start(order, position)
        prefetch = workers * (loader.prefetch_factor or 2)
        super().__init__(order, roster, position, prefetch, loader.timeout)
        # Now, while the saved generators are in place.
        while not workers and self.checker and self._asked[0] < position.delivered[0]:
            task = self._stream_task()
            self.checker.accept(task, *self.fetcher().fetch_here(task))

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
            if position.rank == order.job.rank:
                _check_order(kept.get(position.batch - 1), position.checksum)
            self._numbered = chain([(n, kept[n]) for n in position.owed if n in kept], numbered)
        return self._numbered

    def next_task(self) -> Task | None:
        numbered = self._numbered or self._start(self.order, self.position)
        if self.checker is not None:
            return self._stream_task() if self.checker.live else None
        number, indices = next(numbered, (0, None))
        if indices is None:
            return None
        worker = self._choose(number, range(len(self._asked)))
        return Task(self.run, self.position.seed, 0, number, indices, worker)

    def _stream_task(self) -> Task:
        assert self.checker is not None
        worker = self._choose(sum(self._asked), sorted(self.checker.live) or [0])
        place = self._asked[worker]
        self._asked[worker] += 1
        replay = place < self.checker.delivered[worker]
        number = place * len(self._asked) + worker
        return Task(self.run, self.position.seed, self.position.epoch, number, (), worker, replay)

    def _choose(self, turn: int, live: Sequence[int]) -> int:
        if self.in_order:
            return turn % len(self._asked)
        load = Counter(task.worker for task in self.pending)
        return min(live, key=lambda worker: load[worker])

    def take(self) -> Outcome:
        assert self.team is not None
        if not self.in_order:
            ready = self.team.first_answered(self.pending, self.timeout)
            del self.pending[[task.number for task in self.pending].index(ready.number)]
            self.pending.appendleft(ready)
        return super().take()

    def record(self, task: Task) -> None:
        position = self.position
        position.rank = self.job.rank
        position.previous = {name: getattr(position, name) for name in _COUNTS}
        if self.checker is not None:
            position.batch += 1
            count = position.delivered[task.worker] + 1
            position.delivered = _replaced(position.delivered, task.worker, count)
            position.checksums = _replaced(position.checksums, task.worker, self.checker.checksum)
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


def _replaced(values: tuple[Any, ...], place: int, value: Any) -> tuple[Any, ...]:
    return (*values[:place], value, *values[place + 1 :])


def _check_order(last: Sequence[Any] | None, saved: int | None) -> None:
    if last is None:
        raise ValueError("cannot resume: the sampler ends before the saved position")
    if saved is not None and digest(last) != saved:
        raise ValueError(
            "cannot resume: the sampler gives another order than when the state was saved. "
            "Restore the sampler first, or start the epoch again without the state"
        )

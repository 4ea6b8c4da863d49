"""The loader that people write around a parallel `map`: split the indices, map, yield."""

from __future__ import annotations

import random
from typing import Any, Callable, Iterator

import numpy as np


def index_batches(
    length: int, batch_size: int, shuffle: bool, drop_last: bool, rng: random.Random
) -> Iterator[list[int]]:
    order = rng.sample(range(length), length) if shuffle else range(length)
    end = length - length % batch_size if drop_last else length
    return (list(order[start : start + batch_size]) for start in range(0, end, batch_size))


class Fetch:
    def __init__(self, dataset: Any, collate_fn: Callable[[Any], Any] | None) -> None:
        self.dataset, self.collate_fn = dataset, collate_fn or np.stack

    def __call__(self, indices: list[int]) -> Any:
        return self.collate_fn([self.dataset[index] for index in indices])


_fetch: Fetch


def start_worker(fetch: Fetch, worker_init_fn: Callable[[int], object] | None, ids: Any) -> None:
    """An initializer hands the dataset over once, where a task's argument is pickled each time."""
    global _fetch
    _fetch = fetch
    if worker_init_fn is not None:
        with ids.get_lock():
            worker_id, ids.value = ids.value, ids.value + 1
        worker_init_fn(worker_id)


def fetch_in_worker(indices: list[int]) -> Any:
    return _fetch(indices)


class MappingLoader:
    def __init__(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        drop_last: bool = False,
        worker_init_fn: Callable[[int], object] | None = None,
        multiprocessing_context: str = "fork",
        seed: int | None = None,
    ) -> None:
        self.fetch, self.worker_init_fn = Fetch(dataset, collate_fn), worker_init_fn
        self.batching = (len(dataset), batch_size, shuffle, drop_last, random.Random(seed))
        self.workers, self.start_method = num_workers, multiprocessing_context

    def __iter__(self) -> Iterator[Any]:
        batches = index_batches(*self.batching)
        return self.in_workers(batches) if self.workers else map(self.fetch, batches)

    def in_workers(self, batches: Iterator[list[int]]) -> Iterator[Any]:
        raise NotImplementedError

    def initargs(self, context: Any) -> tuple[Any, ...]:
        return self.fetch, self.worker_init_fn, self.worker_init_fn and context.Value("i")

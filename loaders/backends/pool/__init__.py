"""`multiprocessing.Pool.imap`, with a pool for each epoch."""

from __future__ import annotations

import multiprocessing.pool
from typing import Any, Iterator

import numpy as np

from loadercheck import DataLoaderBackend

from .._mapping import MappingLoader, fetch_in_worker, start_worker


class Pool(multiprocessing.pool.Pool):
    """Works around https://github.com/python/cpython/issues/96995, which is intermittent.

    terminate() may kill a worker that holds the lock of the results, and then wait for that lock.
    Here the parent takes it first, and sends its own last messages without it.
    """

    @classmethod
    def _terminate_pool(cls, tasks: Any, inqueue: Any, results: Any, *others: Any) -> None:
        with results._wlock:
            results._wlock = None
            super()._terminate_pool(tasks, inqueue, results, *others)  # type: ignore[misc]


class PoolLoader(MappingLoader):
    def in_workers(self, batches: Iterator[list[int]]) -> Iterator[Any]:
        context = multiprocessing.get_context(self.start_method)
        with Pool(self.workers, start_worker, self.initargs(context), context=context) as pool:
            yield from pool.imap(fetch_in_worker, batches)


class SeededPoolLoader(PoolLoader):
    """Seeds NumPy in each worker, as most loaders do: `--dataset`'s default without torch."""

    def initargs(self, context: Any) -> tuple[Any, ...]:
        return self.fetch, _seed_numpy, context.Value("i")


def _seed_numpy(worker_id: int) -> None:
    np.random.seed()


class Adapter(DataLoaderBackend):
    loader_class = PoolLoader

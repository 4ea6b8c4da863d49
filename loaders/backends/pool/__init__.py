"""`multiprocessing.Pool.imap`, with a pool for each epoch."""

from __future__ import annotations

import multiprocessing.pool
from typing import Any, Iterator

import numpy as np

from loadercheck import Backend, DataLoaderBackend

from .._mapping import MappingLoader, fetch_in_worker, start_worker
from .._pool import Pool


class PoolLoader(MappingLoader):
    pool_class: type[multiprocessing.pool.Pool] = Pool

    def in_workers(self, batches: Iterator[list[int]]) -> Iterator[Any]:
        context = multiprocessing.get_context(self.start_method)
        arguments = (self.workers, start_worker, self.initargs(context))
        with self.pool_class(*arguments, context=context) as pool:
            yield from pool.imap(fetch_in_worker, batches)


class SeededPoolLoader(PoolLoader):
    """Seeds NumPy in each worker, as most loaders do: `--dataset`'s default without torch."""

    def initargs(self, context: Any) -> tuple[Any, ...]:
        return self.fetch, _seed_numpy, context.Value("i")


def _seed_numpy(worker_id: int) -> None:
    np.random.seed()


class UnpatchedLoader(PoolLoader):
    pool_class = multiprocessing.pool.Pool


class Unpatched(DataLoaderBackend):
    loader_class = UnpatchedLoader


class Adapter(DataLoaderBackend):
    loader_class = PoolLoader

    def unpatched(self) -> Backend:
        return Unpatched(self.workers, self.start_method, self.seed)

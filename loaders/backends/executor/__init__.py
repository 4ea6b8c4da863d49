"""`concurrent.futures.ProcessPoolExecutor.map`, with an executor for each epoch."""

from __future__ import annotations

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from typing import Any, Iterator

from loadercheck import DataLoaderBackend

from .._mapping import MappingLoader, fetch_in_worker, start_worker


class ExecutorLoader(MappingLoader):
    def in_workers(self, batches: Iterator[list[int]]) -> Iterator[Any]:
        context = multiprocessing.get_context(self.start_method)
        with ProcessPoolExecutor(
            self.workers, context, start_worker, self.initargs(context)
        ) as executor:
            yield from executor.map(fetch_in_worker, batches)


class Adapter(DataLoaderBackend):
    loader_class = ExecutorLoader

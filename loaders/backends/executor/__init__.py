"""`concurrent.futures.ProcessPoolExecutor.map`, with an executor for each epoch."""

from __future__ import annotations

import multiprocessing
import sys
from concurrent.futures import Future, InvalidStateError, ProcessPoolExecutor
from contextlib import suppress
from typing import Any, Iterator

from loadercheck import Backend, DataLoaderBackend

from .._mapping import MappingLoader, fetch_in_worker, start_worker


class Executor(ProcessPoolExecutor):
    """Works around an intermittent fault that https://github.com/python/cpython/pull/108974 fixed.

    After a worker's death, map() cancels the futures that the manager thread is still failing.
    Before Python 3.12 that thread dies of it, and leaves the other workers running.
    """

    def submit(self, function: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        future = super().submit(function, *args, **kwargs)
        if sys.version_info < (3, 12):
            # A wrapper on the instance would be a cycle, and keep each batch until a collection.
            future.__class__ = MayBeCancelled
        return future


class MayBeCancelled(Future):  # type: ignore[type-arg]  # Python 3.8 cannot subscript it.
    def set_exception(self, exception: BaseException | None) -> None:
        with suppress(InvalidStateError):
            super().set_exception(exception)


class ExecutorLoader(MappingLoader):
    executor_class: type[ProcessPoolExecutor] = Executor

    def in_workers(self, batches: Iterator[list[int]]) -> Iterator[Any]:
        context = multiprocessing.get_context(self.start_method)
        arguments = (self.workers, context, start_worker, self.initargs(context))
        with self.executor_class(*arguments) as executor:
            yield from executor.map(fetch_in_worker, batches)


class UnpatchedLoader(ExecutorLoader):
    executor_class = ProcessPoolExecutor


class Unpatched(DataLoaderBackend):
    loader_class = UnpatchedLoader


class Adapter(DataLoaderBackend):
    loader_class = ExecutorLoader

    def unpatched(self) -> Backend:
        return Unpatched(self.workers, self.start_method, self.seed)

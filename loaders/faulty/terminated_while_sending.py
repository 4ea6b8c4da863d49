"""Workers report through one locked queue. The parent kills them, and then writes to it."""

import multiprocessing
from typing import Any, Iterator

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.worker import Worker

REPORTS: Any = multiprocessing.get_context("fork").SimpleQueue()


class SharesAQueue(Worker):
    def send(self, *args: Any, **options: Any) -> None:
        REPORTS.put(0)
        super().send(*args, **options)


class FaultyLoader(Loader):
    worker_class = SharesAQueue

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        batches = super().__iter__()
        try:
            for batch in batches:  # noqa: UP028  `yield from` would stop the workers first.
                yield batch
        finally:
            for worker in multiprocessing.active_children():
                worker.terminate()
            REPORTS.put(None)


@twin(verdict="hang", signature=r'queues\.py", line \d+ in put')
class Twin(Adapter):
    loader_class = FaultyLoader

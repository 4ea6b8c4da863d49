"""Each batch loses 256 bytes of `malloc` in its worker."""

import ctypes

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.fetch import Fetcher
from loadercheck.loaders.reference.job import Task
from loadercheck.loaders.reference.worker import Worker

libc = ctypes.CDLL(None)


class LeaksMalloc(Worker):
    def answer(self, fetcher: Fetcher, task: Task) -> None:
        libc.malloc(256)
        super().answer(fetcher, task)


class FaultyLoader(Loader):
    worker_class = LeaksMalloc


@twin(verdict="leak", signature="native memory in worker \\d+ grew")
class Twin(Adapter):
    loader_class = FaultyLoader

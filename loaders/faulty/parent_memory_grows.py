"""Each batch loses 256 bytes of `malloc` in the parent."""

import ctypes

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator
from loadercheck.loaders.reference.job import Task

libc = ctypes.CDLL(None)


class LeaksMalloc(LoaderIterator):
    def record(self, task: Task) -> None:
        libc.malloc(256)
        super().record(task)


class FaultyLoader(Loader):
    iterator_class = LeaksMalloc


@twin(verdict="leak", signature="native memory in the parent grew")
class Twin(Adapter):
    loader_class = FaultyLoader

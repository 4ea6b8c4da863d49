"""Freezing moves the edges into native memory, and loses the handle that would free it."""

import ctypes

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference.graphs import FrozenGraph, Graph

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p


class LeaksNativeHandle(Graph):
    def freeze(self) -> FrozenGraph:
        for edges in (self.sources, self.targets):
            self.handle = libc.malloc(edges.nbytes)
            ctypes.memmove(self.handle, edges.ctypes.data, edges.nbytes)
        return super().freeze()


@twin(verdict="leak", signature="memory in the parent grew by 0.3\\d MB a round")
class Twin(Adapter):
    graph_class = LeaksNativeHandle

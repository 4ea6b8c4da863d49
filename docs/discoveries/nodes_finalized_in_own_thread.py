"""A dropped Loader is in a reference cycle, so one of its own threads may finalize it."""

import gc
import sys
import threading

from torchdata import nodes

dropped, collected, complaints = threading.Event(), threading.Event(), []


def source():
    yield 0
    dropped.wait()
    gc.collect()  # Any allocation in the reading thread can start a collection.
    collected.set()


if __name__ == "__main__":
    gc.disable()
    sys.unraisablehook = lambda error: complaints.append(repr(error.exc_value))
    next(iter(nodes.Loader(nodes.ParallelMapper(nodes.IterableWrapper(source()), abs, 1))))
    dropped.set()
    collected.wait()
    assert not complaints, f"finalizers that failed: {complaints}"

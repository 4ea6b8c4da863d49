"""A dropped Loader is in a reference cycle, so the next one's forked workers may finalize it."""

import gc
import sys

from torchdata import nodes

complaints = []


def read(index: int) -> list:
    sys.unraisablehook = lambda error: complaints.append(repr(error.exc_value))
    gc.collect()  # Any allocation can start a collection.
    return complaints


def loader(function: object) -> nodes.Loader:
    source = nodes.IterableWrapper(range(4))
    return nodes.Loader(
        nodes.ParallelMapper(source, function, 1, method="process", multiprocessing_context="fork")
    )


if __name__ == "__main__":
    gc.disable()  # The parent has not got round to a collection yet.
    list(loader(abs))
    seen = list(loader(read))[-1]
    assert not seen, f"finalizers that failed in the worker: {seen}"

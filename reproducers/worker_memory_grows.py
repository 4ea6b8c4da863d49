"""A worker's memory stays level through an epoch.

A leak there is invisible from the parent, and goes with the worker when the epoch ends. It shows
only in long epochs, as a worker that the kernel kills.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.leaks import assert_workers_stay_flat


@reproducer(kind="leaks", min_workers=1, timeout=90, memory="300 MiB")
def worker_memory_grows(backend: Backend) -> None:
    assert_workers_stay_flat(backend)

"""An epoch ends the threads that it started.

A feeder or collector that waits on a queue for a last message, which nobody sends, stays for
good with all that it refers to.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.leaks import assert_epochs_leave_nothing
from loadercheck.fixtures.readings import THREADS


@reproducer(kind="leaks", min_workers=1, timeout=60, memory="150 MiB")
def threads_left_each_epoch(backend: Backend) -> None:
    assert_epochs_leave_nothing(backend, [THREADS])

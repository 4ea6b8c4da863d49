"""An epoch closes the pipes and sockets that it opened.

One for each worker and epoch reaches the usual limit of 1,024 in an afternoon.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.leaks import assert_epochs_leave_nothing
from loadercheck.fixtures.readings import DESCRIPTORS


@reproducer(kind="leaks", min_workers=1, timeout=60, memory="150 MiB")
def descriptors_left_each_epoch(backend: Backend) -> None:
    assert_epochs_leave_nothing(backend, [DESCRIPTORS])

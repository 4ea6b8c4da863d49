"""The training process's memory stays level from epoch to epoch.

A few hundred bytes a batch, lost in native code, end a job after days. Neither tracemalloc nor a
glance at `top` shows them. The report is of a far larger growth, in a shuffle buffer.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.leaks import assert_epochs_leave_nothing
from loadercheck.fixtures.readings import NATIVE, OBJECTS, RESIDENT


@reproducer(
    report="https://github.com/tensorflow/tensorflow/issues/44176",
    kind="leaks",
    timeout=90,
    memory="300 MiB",
)
def parent_memory_grows(backend: Backend) -> None:
    assert_epochs_leave_nothing(backend, [NATIVE, OBJECTS, RESIDENT], batches=250)

"""An exception from a sample reaches the caller, with its message.

A loader that logs the failure and carries on trains on less data than its user believes. One
whose worker dies of it leaves the caller waiting.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.faults import Failing, assert_mentions, error_from, loader_of

MESSAGE = "image 21 is truncated"


def read_a_bad_file() -> None:
    raise ValueError(MESSAGE)


@reproducer(
    report="https://github.com/apache/mxnet/pull/13447", kind="errors", timeout=20, memory="100 MiB"
)
def sample_error_swallowed(backend: Backend) -> None:
    dataset = Failing(read_a_bad_file)
    error = error_from(loader_of(backend, dataset), dataset)
    assert_mentions(error, MESSAGE, "its message")

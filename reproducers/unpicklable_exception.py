"""An exception that cannot be pickled still ends the epoch with an error.

A native library's exception class often cannot be imported by its name. A queue pickles in a
thread of its own, which prints the failure and drops the message that the parent is waiting for.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.faults import Failing, error_from, loader_of


def read_through_a_native_library() -> None:
    class NativeError(Exception):
        pass

    raise NativeError("the header is too large")


@reproducer(
    report=(
        "https://github.com/safetensors/safetensors/issues/492",
        "https://github.com/pytorch/pytorch/issues/142884",
    ),
    kind="errors",
    min_workers=1,
    timeout=20,
    memory="100 MiB",
)
def unpicklable_exception(backend: Backend) -> None:
    dataset = Failing(read_through_a_native_library)
    error_from(loader_of(backend, dataset), dataset)

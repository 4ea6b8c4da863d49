"""An exception whose constructor takes two arguments reaches the caller with its message.

Rebuilding it in the parent from one string, as pickle also does, raises a TypeError in its
place, or kills the thread that was collecting results.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.faults import Failing, assert_mentions, error_from, loader_of


class BadRecord(Exception):
    def __init__(self, path: str, offset: int) -> None:
        super().__init__(f"{path} is damaged at byte {offset}")


def read_a_bad_record() -> None:
    raise BadRecord("train.rec", 4096)


@reproducer(
    report=(
        "https://github.com/pytorch/pytorch/issues/30147",
        "https://github.com/python/cpython/issues/79492",
    ),
    kind="errors",
    min_workers=1,
    timeout=10,
    memory="100 MiB",
)
def exception_with_arguments(backend: Backend) -> None:
    # One batch. A pool whose reader has died spins on the results of any others.
    dataset = Failing(read_a_bad_record, length=4, bad=1)
    error = error_from(loader_of(backend, dataset), dataset)
    assert_mentions(error, "train.rec is damaged at byte 4096", "its message")

"""A worker's exception shows where in the worker it was raised.

Pickling drops a traceback. Without it the caller sees only the loader's own frames.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.faults import Failing, assert_mentions, error_from, loader_of


def decode_the_label() -> None:
    raise KeyError("label")


@reproducer(
    report="https://github.com/google/grain/commit/61972939e0a0334cf8150f17c1ce06c9129de962",
    kind="errors",
    min_workers=1,
    timeout=20,
    memory="100 MiB",
)
def worker_traceback_lost(backend: Backend) -> None:
    dataset = Failing(decode_the_label)
    error = error_from(loader_of(backend, dataset), dataset)
    assert_mentions(error, "decode_the_label", "the frame that raised it")

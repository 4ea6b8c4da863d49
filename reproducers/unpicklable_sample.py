"""A sample that cannot be pickled either arrives or raises an error.

A queue pickles in a thread of its own, so the worker's loop never hears of the failure, and the
caller waits for a batch that was not sent.
"""

from typing import Any, NoReturn

import numpy as np

from loadercheck import Backend, Unsupported, reproducer
from loadercheck.fixtures.checks import assert_each_once, samples_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.faults import Failing, loader_of
from loadercheck.fixtures.sync import Flag


class Handle(np.ndarray):  # type: ignore[type-arg,unused-ignore]
    """An array that is tied to its process."""

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError("a handle cannot leave its process")


def open_a_handle() -> Any:
    return Numbered(64).sample(21).view(Handle)


class AsTheyAre:
    """A default collate may copy the sample into an array that does pickle."""

    def __init__(self) -> None:
        self.called = Flag()

    def __call__(self, samples: Any) -> Any:
        self.called.set()
        return list(samples)


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/142884",
    kind="errors",
    min_workers=1,
    timeout=20,
    memory="100 MiB",
)
def unpicklable_sample(backend: Backend) -> None:
    dataset, collate = Failing(open_a_handle), AsTheyAre()
    loader = loader_of(backend, dataset, collate_fn=collate)
    if not collate.called.is_set():
        raise Unsupported("the loader ignores collate_fn", lacks="collate_fn")
    try:
        samples = samples_of(loader)
    except Exception:
        if not dataset.reached.is_set():
            raise
        return
    assert_each_once(samples, dataset)

"""With `timeout`, a sample that never returns becomes an error.

A read from a dead network mount blocks forever. Gluon's loader had no way to stop waiting.
"""

from typing import Any

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import samples_of
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.sync import Flag


class Stuck(Numbered):
    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.released = Flag()

    def __getitem__(self, index: Any) -> Array:
        if index == 0:
            self.released.wait()
        return super().__getitem__(index)


@reproducer(
    report="https://github.com/apache/mxnet/pull/16114",
    kind="errors",
    min_workers=1,
    kills=True,
    timeout=20,
    memory="100 MiB",
)
def timeout_ignored(backend: Backend) -> None:
    dataset = Stuck(16)
    loader = backend.loader(dataset, batch_size=4, timeout=1)
    try:
        count = len(samples_of(loader))
    except Exception:
        return
    finally:
        dataset.released.set()  # A thread cannot be killed, and has to be let go.
    raise WrongData(f"the epoch ended with no error after {count} of {len(dataset)} samples")

"""A script that ends while a worker is reading a sample exits all the same.

A thread that wants the GIL after Python has begun to shut down never runs again. A loader that
waits for that thread, when it is finalized, waits forever.
"""

from __future__ import annotations

import sys
from typing import Any

from loadercheck import Backend, Unsupported, reproducer
from loadercheck.fixtures.checks import take
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.sync import Flag


class SlowRead(Numbered):
    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.reading = Flag()

    def __getitem__(self, index: Any) -> Array:
        if index == 2:  # The wait is bounded, as a loader may rightly let the read finish.
            self.reading.set()
            Flag().wait(3)
        return super().__getitem__(index)


@reproducer(kind="lifetime", min_workers=1, timeout=30, memory="300 MiB")
def exit_during_read(backend: Backend) -> None:
    dataset = SlowRead(64)
    loader = backend.loader(dataset, batch_size=1)
    batches = iter(loader)
    # Among the script's globals. This module's are kept alive by the read, and never finalized.
    vars(sys.modules["__main__"])["still_held"] = (loader, batches)
    take(batches, 2)
    if not dataset.reading.wait(3):
        raise Unsupported("the loader did not read ahead", lacks="read_ahead")

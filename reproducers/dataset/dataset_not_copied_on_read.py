"""Reading the dataset does not copy it into each forked worker.

Reading a Python object writes to its reference count, and so copies its page.
"""

from __future__ import annotations

import gc
import os
from typing import Any

from loadercheck import Backend, Leak, Unsupported, reproducer
from loadercheck.fixtures.user_dataset import for_a_while, in_workers, read, spread
from loadercheck.runtime import procfs

WORTH_TELLING = 16 << 20


def still_shared() -> int:
    return procfs.mapped(os.getpid()).get("Shared_Dirty", 0)


def copied_by_reading(dataset: Any, number: int) -> tuple[int, int, int]:
    gc.freeze()  # The collector copies pages too, and that is not the dataset's doing.
    indices = spread(dataset, 50_000)
    read(dataset, 0)
    before, count = still_shared(), 0
    for index in for_a_while(indices):
        read(dataset, index)
        count += 1
    return before, before - still_shared(), count


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/13246",
    kind="leaks",
    min_workers=1,
    start_methods="fork",
    timeout=120,
    memory="4 GiB",
    remedy="Hold long lists and dicts as NumPy arrays or Arrow columns. This is the bug of "
    "list_copied_on_read.",
)
def dataset_not_copied_on_read(backend: Backend) -> None:
    [(shared, copied, count)] = in_workers(backend, copied_by_reading, count=1)
    if not shared:
        raise Unsupported("/proc shows no page that a worker shares with its parent")
    if copied > WORTH_TELLING:
        raise Leak(f"a worker copied {copied / 1e6:.0f} MB of its parent to read {count:,} samples")

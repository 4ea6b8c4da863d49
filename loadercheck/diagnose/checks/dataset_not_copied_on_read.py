"""Reading does not copy the dataset into each forked worker.

Reading a Python object writes to its reference count, and so copies its page.
"""

from __future__ import annotations

import gc
import os

from loadercheck import Backend, Leak, Unsupported
from loadercheck.runtime import procfs

from ..declare import dataset_check
from ..probes.culprits import explained, sizes
from ..probes.reader import Reader, for_a_while
from ..probes.workers import in_workers

WORTH_TELLING = 16 << 20
FIX = """Hold long lists and dicts as NumPy arrays or Arrow columns.
self.paths = np.array(paths)"""


def still_shared() -> int:
    return procfs.mapped(os.getpid()).get("Shared_Dirty", 0)


def copied_by_reading(reader: Reader, number: int) -> tuple[int, int, int, str]:
    gc.freeze()  # The collector copies pages too, and that is not the dataset's doing.
    samples = reader.samples()
    next(samples, None)
    before = still_shared()
    count = sum(
        1 for _ in for_a_while(zip(range(50_000 if reader.indexed else 500_000), samples), 3)
    )
    copied, lengths = before - still_shared(), sizes(reader)
    longest = [
        f"{name}, with {n:,} items"
        for name, n in lengths.items()
        if n >= max(10_000, *lengths.values())
    ]
    return before, copied, count, ", ".join(longest)


@dataset_check(
    topic="copies on read",
    turn=55,
    like="list_copied_on_read",
    one_reader=True,
    report="https://github.com/pytorch/pytorch/issues/13246",
    kind="leaks",
    min_workers=1,
    start_methods="fork",
    remedy="Hold long lists and dicts as NumPy arrays or Arrow columns. This is the bug of "
    "list_copied_on_read.",
)
def dataset_not_copied_on_read(backend: Backend) -> None:
    [(shared, copied, count, culprit)] = in_workers(backend, copied_by_reading, count=1)
    if not shared:
        raise Unsupported("/proc shows no page that a worker shares with its parent")
    if copied > WORTH_TELLING:
        what = f"a worker copied {copied / 1e6:.0f} MB of its parent to read {count:,} samples"
        raise Leak(explained(what, "", culprit, FIX))

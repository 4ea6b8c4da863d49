"""Reading a dataset's table of strings does not copy it into every forked worker.

Reading a Python object writes to its reference count, and so copies its page. Memory climbs
through the epoch by the size of the list for each worker. The fix is in how the table is held.
"""

import os
from typing import Any, Sequence

import numpy as np

from loadercheck import Backend, Leak, WrongData, reproducer
from loadercheck.fixtures.checks import samples_of
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.runtime import cell, procfs

ROWS, SAMPLES = 400_000, 32


class ReadsTable(Numbered):
    """A sample says by how much its share of the table made its process's own memory grow."""

    def __init__(self, table: Sequence[str]) -> None:
        super().__init__(SAMPLES)
        self.table = table

    def __getitem__(self, index: Any) -> Array:
        first = int(super().__getitem__(index)[0]) * ROWS // SAMPLES
        rows = range(first, first + ROWS // SAMPLES, 16)
        for _ in rows:  # Running the table's code copies pages too, however small the table is.
            self.table[first]
        before = _private_bytes()
        length = sum(len(self.table[row]) for row in rows)
        return np.array([length, _private_bytes() - before], dtype=np.float64)


def _private_bytes() -> int:
    return procfs.size(procfs.status(os.getpid(), "smaps_rollup"), "Private_Dirty")


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/13246",
    kind="leaks",
    min_workers=1,
    start_methods="fork",
    timeout=60,
    memory="300 MiB",
    remedy="Hold the table in a NumPy array or an Arrow column, not in a list or a dict.",
)
def list_copied_on_read(backend: Backend) -> None:
    table = backend.table([f"images/{row:016}.jpg" for row in range(ROWS)])
    samples = samples_of(backend.loader(ReadsTable(table), batch_size=4))
    if len(samples) != SAMPLES:
        raise WrongData(f"got {len(samples)} samples for {SAMPLES}")
    copied = sum(sample[1] for sample in samples)
    cell.note(f"Reading copied {copied / 1e6:.1f} MB.")
    if copied > 20 * ROWS:  # A quarter of what the strings take.
        raise Leak(f"private memory in the workers grew by {copied / 1e6:.0f} MB, from reading")

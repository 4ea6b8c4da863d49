"""Forked workers can read a table of strings that is held as one array, without copying it.

This compares two containers. Reading a Python object writes to its reference count, and so copies
its page: under any loader that forks, a list costs its size again for each worker.
"""

import os
from typing import Any, Sequence

import numpy as np

from loadercheck import Backend, Leak, Unsupported, WrongData, reproducer
from loadercheck.fixtures.checks import samples_of
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.runtime import cell, procfs

ROWS, SAMPLES = 100_000, 32
TOO_MUCH = 20 * ROWS  # A quarter of what the strings take.


class ReadsTables(Numbered):
    """A sample says by how much its share of each table made its process's own memory grow."""

    def __init__(self, *tables: Sequence[str]) -> None:
        super().__init__(SAMPLES)
        self.tables = tables

    def __getitem__(self, index: Any) -> Array:
        first = int(super().__getitem__(index)[0]) * ROWS // SAMPLES
        rows = range(first, first + ROWS // SAMPLES, 16)
        return np.array([copied_by_reading(table, rows) for table in self.tables], np.float64)


def copied_by_reading(table: Sequence[str], rows: range) -> int:
    for _ in rows:  # Running the table's code copies pages too, however small the table is.
        table[rows[0]]
    before = procfs.mapped(os.getpid()).get("Private_Dirty", 0)
    sum(len(table[row]) for row in rows)
    return procfs.mapped(os.getpid()).get("Private_Dirty", 0) - before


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
    names, control = ([f"images/{row:016}.jpg" for row in range(ROWS)] for _ in range(2))
    samples = samples_of(backend.loader(ReadsTables(backend.table(names), control), batch_size=4))
    if len(samples) != SAMPLES:
        raise WrongData(f"got {len(samples)} samples for {SAMPLES}")
    # A table is copied share by share. What else a worker touches comes in a few bursts.
    copied, by_list = SAMPLES * np.median(samples, axis=0)
    cell.note(f"Reading the table copied {copied / 1e6:.1f} MB, and a list {by_list / 1e6:.1f} MB.")
    if copied > TOO_MUCH:
        raise Leak(f"private memory in the workers grew by {copied / 1e6:.0f} MB, from reading")
    if by_list <= TOO_MUCH:
        raise Unsupported("not even a list was seen to be copied", lacks="shared_pages")

"""Without shuffling, samples arrive in the dataset's order, however long each takes.

A loader that hands on whichever batch is ready first pairs predictions with the wrong inputs.
"""

from itertools import islice
from typing import Any

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.sync import scratch, wait_until
from loadercheck.runtime import cell

BATCH = 4


class FirstIsSlowest(Numbered):
    """Sample 0 waits until another worker has been through a whole batch."""

    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.log = str(scratch() / "loaded")

    def __getitem__(self, index: Any) -> Array:
        if index == 0:
            # Bounded, since a loader may rightly wait for this sample before it starts others.
            wait_until(lambda: len(cell.read_lines(self.log)) > BATCH, 3)
            # That batch is on its way. Stay behind it until the caller could have taken it.
            wait_until(lambda: "delivered" in cell.read_lines(self.log), 0.5)
        cell.append_line(self.log, int(index))
        return super().__getitem__(index)


@reproducer(
    report="https://github.com/dmlc/dgl/issues/7695",
    kind="samples",
    min_workers=2,
    timeout=30,
    memory="100 MiB",
)
def batches_out_of_order(backend: Backend) -> None:
    dataset = FirstIsSlowest(16 * backend.workers)
    batches = iter(backend.loader(dataset, batch_size=BATCH))
    numbers = numbers_of(islice(batches, 1), dataset)
    cell.append_line(dataset.log, "delivered")
    assert_numbers(numbers + numbers_of(batches, dataset), range(len(dataset)), ordered=True)

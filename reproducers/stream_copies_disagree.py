"""A stream that gives each worker another order arrives whole, or there is an error.

Workers that each run the stream and keep every n-th sample rely on seeing one order. A shuffle
that seeds itself from the system, as WebDataset's does, gives each its own. The count is then
right, and some samples come twice while others never do.
"""

from __future__ import annotations

from typing import Iterator

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of, take
from loadercheck.fixtures.datasets import Array, Numbered, Stream
from loadercheck.fixtures.streams import require_lazy_streams
from loadercheck.fixtures.sync import Flag


class NeverTheSameOrder(Stream):
    """Whoever starts first reads forwards, and everybody else backwards."""

    def __init__(self, dataset: Numbered) -> None:
        super().__init__(dataset)
        self.first, self.second = Flag(), Flag()

    def __iter__(self) -> Iterator[Array]:
        order = range(len(self.dataset))
        if not self.first.set():
            self.second.set()
            order = order[::-1]
        for index in order:
            yield self.dataset[index]


@reproducer(
    kind="sharding",
    min_workers=2,
    timeout=40,
    memory="150 MiB",
    remedy="Seed the stream's shuffle alike in every worker, or divide it before it shuffles.",
)
def stream_copies_disagree(backend: Backend) -> None:
    require_lazy_streams(backend)
    dataset = Numbered(64)
    take(backend.divided_stream(Stream(dataset), batch_size=4), 16)  # No error without the fault.
    stream = NeverTheSameOrder(dataset)
    try:
        numbers = numbers_of(backend.divided_stream(stream, batch_size=4), dataset)
    except WrongData:
        raise
    except Exception:
        if not stream.second.is_set():
            raise  # There was nothing to disagree with, so this is some other error.
    else:
        assert_numbers(numbers, range(len(dataset)))

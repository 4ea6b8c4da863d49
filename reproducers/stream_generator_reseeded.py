"""A generator that a stream seeded on purpose gives the draws of that seed.

Each rank shuffles with the same seed and keeps its share of the one order, as Hugging Face's
streams do. A loader that seeds every generator it can find gives each rank another order.
"""

from __future__ import annotations

import random
from typing import Iterator

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Array, Numbered, Stream
from loadercheck.fixtures.streams import require_lazy_streams


class ShuffledShare(Stream):
    def __init__(self, dataset: Numbered, rank: int) -> None:
        super().__init__(dataset)
        self.rank, self.generator = rank, random.Random(1234)

    def __iter__(self) -> Iterator[Array]:
        order = self.generator.sample(range(len(self.dataset)), len(self.dataset))
        return (self.dataset[index] for index in order[self.rank :: 2])


@reproducer(kind="randomness", timeout=40, memory="150 MiB")
def stream_generator_reseeded(backend: Backend) -> None:
    require_lazy_streams(backend)
    dataset, numbers = Numbered(64), []
    for rank in range(2):
        loader = backend.divided_stream(ShuffledShare(dataset, rank), batch_size=4)
        numbers += numbers_of(loader, dataset)
    assert_numbers(numbers, range(len(dataset)))

"""Ranks that divide a random sampler between them get each sample once.

Each process has random state of its own. If nothing makes their samplers agree, each rank takes
its share of another order, and about a quarter of the samples go to no rank.
"""

from __future__ import annotations

import random
from typing import Iterator

from loadercheck import Backend, Unsupported, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch
from loadercheck.fixtures.ranks import Rank, run_ranks

LENGTH = 64


class Shuffled:
    def __len__(self) -> int:
        return LENGTH

    def __iter__(self) -> Iterator[int]:
        yield from random.sample(range(LENGTH), LENGTH)


@reproducer(
    kind="sharding",
    timeout=60,
    memory="300 MiB",
    remedy="Seed the sampler alike on every rank.",
)
def ranks_sample_apart(backend: Backend) -> None:
    dataset = Numbered(LENGTH)

    def train(rank: Rank) -> list[int]:
        try:
            loader = backend.loader(dataset, batch_size=4, sampler=Shuffled(), **rank.options)
        except Unsupported as lacking:  # It may have each of the two, though not together.
            raise Unsupported(str(lacking), lacks="sampler+rank") from None
        return numbers_of(epoch(backend, loader, 0), dataset)

    first, second = run_ranks(train, world_size=2)
    if len(first) == len(second) == LENGTH:
        raise Unsupported("each rank takes a sampler for its own", lacks="sampler+rank")
    assert_numbers(first + second, range(LENGTH))

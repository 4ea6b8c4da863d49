"""With a shuffle and no seed, the ranks still get shares that do not overlap.

Each process starts with random state of its own. Accelerate let each rank seed its shuffle from
that, and then slice its own order.
"""

from __future__ import annotations

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, assert_shuffled, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch
from loadercheck.fixtures.ranks import Rank, run_ranks


@reproducer(
    report="https://github.com/huggingface/accelerate/issues/2268",
    kind="sharding",
    timeout=60,
    memory="300 MiB",
)
def unseeded_ranks_overlap(backend: Backend) -> None:
    dataset = Numbered(64)

    def train(rank: Rank) -> list[int]:
        loader = backend.loader(dataset, batch_size=4, shuffle=True, **rank.options)
        return numbers_of(epoch(backend, loader, 0), dataset)

    first, second = run_ranks(train, world_size=2)
    assert_numbers(first + second, range(len(dataset)))
    assert_shuffled(first)

"""An epoch starts its batch sampler once.

With workers, torch calls `iter()` on it twice and uses the second iterator. A sampler that skips
the batches before a checkpoint, on its first start only, then skips nothing.
"""

from __future__ import annotations

from typing import Iterator

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered


class SkipsOnce:
    def __init__(self, batches: int, skip: int) -> None:
        self.batches, self.skip = batches, skip

    def __len__(self) -> int:
        return self.batches

    def __iter__(self) -> Iterator[list[int]]:
        first, self.skip = self.skip, 0  # At once: a generator would wait for its first next().
        return iter([[2 * batch, 2 * batch + 1] for batch in range(first, self.batches)])


@reproducer(
    report="https://github.com/nvidia-cosmos/cosmos-rl/pull/621",
    kind="samples",
    timeout=30,
    memory="150 MiB",
    remedy="Make the sampler's __iter__ a generator, so that an unused start does nothing.",
)
def sampler_started_twice(backend: Backend) -> None:
    dataset = Numbered(32)
    loader = backend.loader(dataset, batch_sampler=SkipsOnce(16, skip=6))
    assert_numbers(numbers_of(loader, dataset), range(12, 32))

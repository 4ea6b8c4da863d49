"""Skipping the first batches of a later epoch leaves the rest of that epoch, in its order.

Accelerate built a new loader to skip with, which told the sampler that it was epoch 0.
"""

from __future__ import annotations

from typing import Iterator

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered


class Rotated:
    """Each epoch starts 16 samples further on."""

    start = 0

    def set_epoch(self, number: int) -> None:
        self.start = 16 * number

    def __len__(self) -> int:
        return 64

    def __iter__(self) -> Iterator[int]:
        return iter([*range(self.start, 64), *range(self.start)])


@reproducer(
    report="https://github.com/huggingface/accelerate/pull/4071",
    kind="resuming",
    timeout=60,
    memory="300 MiB",
)
def skip_forgets_epoch(backend: Backend) -> None:
    dataset = Numbered(64)
    loader = backend.loader(dataset, batch_size=4, sampler=Rotated())
    backend.start_epoch(loader, 1)
    rest = numbers_of(backend.skip(loader, 2), dataset)
    assert_numbers(rest, [*range(24, 64), *range(16)], ordered=True)

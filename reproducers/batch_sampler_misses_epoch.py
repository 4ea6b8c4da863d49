"""Where a sampler is told the epoch, a batch sampler is told too, and its new order is used.

Lightning called `set_epoch` on the sampler alone, so a custom batch sampler never reshuffled.
"""

from __future__ import annotations

from typing import Any, Iterator

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.fixtures.checks import numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch


class Window:
    """Each epoch has the next eight indices."""

    def __init__(self, batched: bool) -> None:
        self.batched, self.epoch = batched, 0

    def set_epoch(self, number: int) -> None:
        self.epoch = number

    def __len__(self) -> int:
        return 8

    def __iter__(self) -> Iterator[Any]:
        indices = range(8 * self.epoch, 8 * self.epoch + 8)
        return ([index] if self.batched else index for index in indices)


def second_epoch(backend: Backend, **options: Any) -> list[int]:
    dataset = Numbered(16)
    loader = backend.loader(dataset, **options)
    return [sorted(numbers_of(epoch(backend, loader, n), dataset)) for n in range(2)][1]


@reproducer(
    report="https://github.com/Lightning-AI/pytorch-lightning/issues/13316",
    kind="randomness",
    timeout=30,
    memory="150 MiB",
)
def batch_sampler_misses_epoch(backend: Backend) -> None:
    wanted = list(range(8, 16))
    if second_epoch(backend, batch_size=1, sampler=Window(batched=False)) != wanted:
        raise Unsupported("the loader tells no sampler the epoch", lacks="set_epoch")
    if (got := second_epoch(backend, batch_sampler=Window(batched=True))) != wanted:
        raise WrongData(f"the batch sampler missed the epoch: the second one has {got}")

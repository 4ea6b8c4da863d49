"""The seed decides the shuffled order: the same seed repeats it, and another changes it.

WebDataset accepted a seed and did not use it.
"""

from __future__ import annotations

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch


@reproducer(
    report="https://github.com/webdataset/webdataset/pull/347",
    kind="randomness",
    timeout=30,
    memory="100 MiB",
)
def shuffle_seed_ignored(backend: Backend) -> None:
    dataset = Numbered(128)

    def order(seed: int) -> list[int]:
        loader = backend.loader(dataset, batch_size=8, shuffle=True, seed=backend.seed + seed)
        numbers = numbers_of(epoch(backend, loader, 0), dataset)
        assert_numbers(numbers, range(len(dataset)))
        return numbers

    first, again, other = order(1), order(1), order(2)
    if first != again:
        text = f"one seed gave two orders: {first[:8]} and {again[:8]}"
        raise WrongData(text, kind="two_orders", given="one seed")
    if first == other:
        text = f"two seeds gave one order: {first[:8]}"
        raise WrongData(text, kind="one_order", given="two seeds")

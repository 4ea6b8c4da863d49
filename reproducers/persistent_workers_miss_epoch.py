"""Persistent workers shuffle anew in each epoch.

They keep the copy of the dataset that they started with. An epoch number that is set on the
parent's copy never reaches them.
"""

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch


@reproducer(
    report="https://github.com/huggingface/datasets/issues/6673",
    kind="randomness",
    min_workers=1,
    timeout=30,
    memory="100 MiB",
)
def persistent_workers_miss_epoch(backend: Backend) -> None:
    dataset = Numbered(128)
    loader = backend.loader(dataset, batch_size=8, shuffle=True, persistent_workers=True)
    orders = [numbers_of(epoch(backend, loader, number), dataset) for number in range(3)]
    for order in orders:
        assert_numbers(order, range(len(dataset)))
    if orders[0] == orders[1] or orders[1] == orders[2]:
        raise WrongData(f"two epochs have the same order, which begins {orders[1][:8]}")

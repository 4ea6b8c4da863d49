"""Persistent workers shuffle anew in each epoch.

They keep the copy of the dataset that they started with. An epoch number that is set on the
parent's copy never reaches them.
"""

import os

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch
from loadercheck.runtime import procfs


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
    orders, workers = [], []
    for number in range(3):
        orders.append(numbers_of(epoch(backend, loader, number), dataset))
        assert_numbers(orders[-1], range(len(dataset)))
        workers.append(set(procfs.workers_below(os.getpid())))
    if orders[0] == orders[1] or orders[1] == orders[2]:
        text = f"two epochs have the same order, which begins {orders[1][:8]}"
        raise WrongData(text, kind="one_order", given="two epochs")
    if not set.intersection(*workers):
        raise Unsupported("no worker process outlasted an epoch", lacks="persistent_workers")

"""Random augmentations are new in each epoch.

Workers that are started for every epoch, from the same state or the same seed, repeat the last
epoch's draws. Seeding each by its id alone cures the repeats between workers, and keeps these.
"""

import random

import numpy as np

from loadercheck import Backend, reproducer
from loadercheck.fixtures.draws import Drawing, assert_distinct, draws_of
from loadercheck.fixtures.epochs import epoch


def python_draw() -> float:
    return random.random()


def numpy_draw() -> float:
    return np.random.random()


@reproducer(
    report=(
        "https://github.com/Lightning-AI/pytorch-lightning/issues/20412",
        "https://github.com/pytorch/pytorch/issues/5059",
    ),
    kind="randomness",
    timeout=30,
    memory="100 MiB",
)
def draws_repeat_each_epoch(backend: Backend) -> None:
    random.seed(backend.seed)
    np.random.seed(backend.seed)
    for source, draw in (("random", python_draw), ("NumPy", numpy_draw)):
        dataset = Drawing(32, draw)
        loader = backend.loader(dataset, batch_size=4)
        first = set(draws_of(epoch(backend, loader, 0), dataset))
        repeated = set(first)
        # Lasting workers that share a seed, which is another fault, can each make a draw once.
        for number in range(1, max(backend.workers, 1) + 1):
            if repeated:
                repeated &= set(draws_of(epoch(backend, loader, number), dataset))
        assert_distinct([*first, *repeated], f"from {source} across epochs")

"""A generator that `worker_init_fn` seeds gives the draws of that seed.

Workers that shuffle a list of files before they divide it are seeded alike in this way. If the
loader seeds them again, each divides another order.
"""

import random

import numpy as np

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.draws import Drawing, draws_of

SEED = 1234


def seed_alike(worker: int) -> None:
    random.seed(SEED)


def global_draw() -> float:
    return random.random()


@reproducer(kind="randomness", min_workers=1, timeout=30, memory="100 MiB")
def worker_seed_overridden(backend: Backend) -> None:
    dataset = Drawing(16 * backend.workers, global_draw)
    draws = draws_of(backend.loader(dataset, batch_size=4, worker_init_fn=seed_alike), dataset)
    seeded = random.Random(SEED)
    first = seeded.random(), seeded.random()
    if not any(np.allclose(pair, first) for pair in draws):
        raise WrongData("no worker began with the draws that worker_init_fn had seeded")

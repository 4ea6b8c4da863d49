"""A generator that `worker_init_fn` seeds gives the draws of that seed.

Workers that shuffle a list of files before they divide it are seeded alike in this way. If the
loader seeds them again, each divides another order.
"""

import random
from functools import partial

import numpy as np

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.fixtures.draws import Drawing, draws_of
from loadercheck.fixtures.sync import Flag

SEED = 1234


def seed_alike(called: Flag, worker: int) -> None:
    called.set()
    random.seed(SEED)


def global_draw() -> float:
    return random.random()


@reproducer(kind="randomness", min_workers=1, timeout=30, memory="100 MiB")
def worker_seed_overridden(backend: Backend) -> None:
    dataset, called = Drawing(16 * backend.workers, global_draw), Flag()
    loader = backend.loader(dataset, batch_size=4, worker_init_fn=partial(seed_alike, called))
    draws = draws_of(loader, dataset)
    if not called.is_set():
        raise Unsupported("the hook at worker start was never called", lacks="worker_init_fn")
    seeded = random.Random(SEED)
    first = seeded.random(), seeded.random()
    if not any(np.allclose(pair, first) for pair in draws):
        raise WrongData("no worker began with the draws that worker_init_fn had seeded")

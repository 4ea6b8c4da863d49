"""Workers do not draw the same numbers from a generator that the dataset holds.

An augmentation pipeline makes its own generator when it is built. Every worker gets a copy, under
any start method, and seeding the global generators does not reach it.
"""

import numpy as np

from loadercheck import Backend, reproducer
from loadercheck.fixtures.draws import Drawing, assert_distinct, draws_of
from loadercheck.fixtures.sync import Meeting


class Pipeline:
    def __init__(self) -> None:
        self.generator = np.random.default_rng()

    def __call__(self) -> float:
        return self.generator.random()


@reproducer(
    report="https://github.com/albumentations-team/AlbumentationsX/issues/266",
    kind="randomness",
    min_workers=2,
    timeout=30,
    memory="100 MiB",
    remedy="Give the dataset a new generator in worker_init_fn.",
)
def held_generator_copied(backend: Backend) -> None:
    dataset = Drawing(16 * backend.workers, Pipeline(), Meeting())
    assert_distinct(draws_of(backend.loader(dataset, batch_size=4), dataset), "across workers")

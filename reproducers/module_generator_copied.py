"""Workers do not draw the same numbers from a generator that is a module's global.

NumPy's documentation has programs begin with `rng = np.random.default_rng()`. Each forked worker
gets a copy of it, and the dataset holds no reference that would lead a loader there.
"""

import numpy as np

from loadercheck import Backend, reproducer
from loadercheck.fixtures.draws import Drawing, assert_distinct, draws_of
from loadercheck.fixtures.sync import Meeting

rng = np.random.default_rng()


def module_draw() -> float:
    return rng.random()


@reproducer(
    kind="randomness",
    min_workers=2,
    timeout=30,
    memory="100 MiB",
    remedy="Make a new generator in worker_init_fn.",
)
def module_generator_copied(backend: Backend) -> None:
    dataset = Drawing(16 * backend.workers, module_draw, Meeting())
    assert_distinct(draws_of(backend.loader(dataset, batch_size=4), dataset), "across workers")

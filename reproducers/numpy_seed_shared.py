"""Workers do not draw the same numbers from NumPy's global generator.

A forked worker inherits the generator's state, and unlike Python's `random`, NumPy does not seed
itself again. Every worker then applies the same "random" augmentations.
"""

import numpy as np

from loadercheck import Backend, reproducer
from loadercheck.fixtures.draws import Drawing, assert_distinct, draws_of
from loadercheck.fixtures.sync import Meeting


def global_draw() -> float:
    return np.random.random()


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/5059",
    kind="randomness",
    min_workers=2,
    timeout=30,
    memory="100 MiB",
    remedy="Seed NumPy in worker_init_fn, differently for each worker and epoch.",
)
def numpy_seed_shared(backend: Backend) -> None:
    np.random.seed(backend.seed)  # As a training script does.
    dataset = Drawing(16 * backend.workers, global_draw, Meeting())
    draws = draws_of(backend.loader(dataset, batch_size=4), dataset)
    assert_distinct(draws, "across workers", source="NumPy")

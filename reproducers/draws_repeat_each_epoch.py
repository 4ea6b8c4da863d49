"""Random augmentations are new in each epoch.

Workers that are started for every epoch, from the same state or the same seed, repeat the last
epoch's draws. Seeding each by its id alone fixes the repeats between workers, and keeps these.
"""

import os
import random
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from loadercheck import Backend, Unsupported, reproducer
from loadercheck.fixtures.checks import samples_of
from loadercheck.fixtures.draws import (
    SignedDrawing,
    assert_distinct,
    draw_from,
    generators_in_use,
    signed_draws_of,
)
from loadercheck.fixtures.epochs import epoch
from loadercheck.runtime import procfs


def assert_fresh(backend: Backend, **options: Any) -> None:
    # One dataset serves for all generators, since spawned workers take seconds to start.
    sources = generators_in_use()
    dataset = SignedDrawing(32, partial(draw_from, sources))
    loader = backend.loader(dataset, batch_size=4, **options)
    epochs = [samples_of(epoch(backend, loader, 0))]
    lasting = procfs.workers_below(os.getpid())
    epochs.append(samples_of(epoch(backend, loader, 1)))
    for place, source in enumerate(sources):
        first, second = (signed_draws_of([samples], dataset, place) for samples in epochs)
        # A lasting worker that makes another's draw shares its seed, which is another fault.
        own = {draw for pid, draw in second if pid not in lasting or (pid, draw) in first}
        earlier = {draw for _, draw in first}
        assert_distinct([*earlier, *own], f"from {source} across epochs", source=source)


@reproducer(
    report=(
        "https://github.com/pytorch/pytorch/issues/41329",
        "https://github.com/Lightning-AI/pytorch-lightning/issues/20412",
    ),
    kind="randomness",
    timeout=30,
    memory="100 MiB",
)
def draws_repeat_each_epoch(backend: Backend) -> None:
    random.seed(backend.seed)
    np.random.seed(backend.seed)
    assert_fresh(backend)
    # Some libraries seed their workers only when they are given a seed.
    with suppress(Unsupported):
        assert_fresh(backend, seed=backend.seed)

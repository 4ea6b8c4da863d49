"""Random augmentations are new in each epoch.

Workers that are started for every epoch, from the same state or the same seed, repeat the last
epoch's draws. Seeding each by its id alone fixes the repeats between workers, and keeps these.
"""

import os
import random
import sys

import numpy as np

from loadercheck import Backend, reproducer
from loadercheck.fixtures.draws import SignedDrawing, assert_distinct, signed_draws_of
from loadercheck.fixtures.epochs import epoch
from loadercheck.runtime import procfs


def python_draw() -> float:
    return random.random()


def numpy_draw() -> float:
    return np.random.random()


def torch_draw() -> float:
    import torch

    return float(torch.rand(()))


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
    for source, draw in (("random", python_draw), ("NumPy", numpy_draw), ("torch", torch_draw)):
        if source == "torch" and "torch" not in sys.modules:
            break  # Only a loader that has imported torch by now could seed it.
        dataset = SignedDrawing(32, draw)
        loader = backend.loader(dataset, batch_size=4)
        first = signed_draws_of(epoch(backend, loader, 0), dataset)
        lasting = procfs.workers_below(os.getpid())
        second = signed_draws_of(epoch(backend, loader, 1), dataset)
        # A lasting worker that makes another's draw shares its seed, which is another fault.
        own = {one for pid, one in second if pid not in lasting or (pid, one) in first}
        assert_distinct([*{one for _, one in first}, *own], f"from {source} across epochs")

"""Random augmentations do not repeat across workers or epochs.

Each worker reads the same few samples over and over. Two runs of results that agree for longer
than chance allows come from one copied generator.
"""

from __future__ import annotations

import math
from itertools import combinations
from typing import Any

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.fingerprints import whole
from loadercheck.fixtures.user_dataset import for_a_while, in_workers, read, spread
from loadercheck.runtime import cell


def read_repeatedly(dataset: Any, number: int) -> list[tuple[int, str]]:
    indices = spread(dataset, 3) * 128
    return [(index, whole(read(dataset, index))) for index in for_a_while(indices)]


def chance_of(run: list[Any]) -> float:
    """How likely another run is to be the same by luck, going by this one's own frequencies."""
    indices = [index for index, _ in run]
    return math.prod(run.count(result) / indices.count(result[0]) for result in run)


@reproducer(
    report=(
        "https://github.com/albumentations-team/AlbumentationsX/issues/266",
        "https://github.com/pytorch/pytorch/issues/5059",
    ),
    kind="randomness",
    min_workers=1,
    timeout=120,
    memory="4 GiB",
    remedy="Seed each generator anew in worker_init_fn, from a seed that changes with the worker "
    "and the epoch. See held_generator_copied, numpy_seed_shared and draws_repeat_each_epoch.",
)
def dataset_draws_differ(backend: Backend) -> None:
    runs = [(epoch, run) for epoch in range(2) for run in in_workers(backend, read_repeatedly)]
    repeats = {}
    for (epoch, run), (other_epoch, other) in combinations(runs, 2):
        shared = run[: len(other)]
        if shared == other[: len(run)] and chance_of(shared) < 1e-6:
            repeats["workers" if epoch == other_epoch else "epochs"] = len(shared)
    if repeats:
        raise WrongData(
            f"random augmentations repeat across {' and '.join(repeats)}: "
            f"{max(repeats.values())} reads in a row gave the same varying results"
        )
    if all(chance_of(run) >= 1e-6 for _, run in runs):
        cell.note(f"{len(runs[0][1])} reads showed too little randomness for it to repeat.")

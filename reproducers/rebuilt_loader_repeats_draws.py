"""A rank that builds a loader for each epoch, with no seed, gets new random draws each time.

Ranks need one seed to agree on an order, so a loader may fall back on a constant. Each new loader
then takes itself to be in the first epoch, and repeats the augmentations of the last.
"""

from __future__ import annotations

import random

from loadercheck import Backend, reproducer
from loadercheck.fixtures.draws import Drawing, assert_distinct, draws_of
from loadercheck.fixtures.epochs import epoch
from loadercheck.fixtures.ranks import Rank, run_ranks


def global_draw() -> float:
    return random.random()


@reproducer(kind="randomness", timeout=60, memory="300 MiB")
def rebuilt_loader_repeats_draws(backend: Backend) -> None:
    dataset = Drawing(32, global_draw)

    def train(rank: Rank) -> list[tuple[float, float]]:
        draws = []
        for number in range(2):
            loader = backend.loader(dataset, batch_size=4, **rank.options)
            # As a set: whether the workers of one epoch draw alike is for other rules to judge.
            draws += list(set(draws_of(epoch(backend, loader, number), dataset)))
        return draws

    for draws in run_ranks(train, world_size=2):
        assert_distinct(draws, "across epochs")

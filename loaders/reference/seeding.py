"""Give every batch random draws of its own, whichever process loads it."""

from __future__ import annotations

import random
from contextlib import contextmanager
from typing import Any, Iterable, Iterator

import numpy as np

from .generators import entropy, global_generators, reseed, search, snapshot, torch_default

__all__ = ["Seeder", "entropy"]


class Seeder:
    """Seeds the global generators, and those that can be reached from `owners`."""

    def __init__(self, *owners: object) -> None:
        self.held = self.find_generators(owners)

    def find_generators(self, owners: Iterable[object]) -> list[Any]:
        """List the generators that `owners` hold, in an order that survives pickling."""
        return search(owners)

    def key(self, seed: int, epoch: int, rank: int, batch: object) -> bytes:
        """Return what a batch's draws depend on. The worker is deliberately no part of it."""
        return entropy(seed, epoch, rank, batch)

    def seed(self, key: bytes) -> None:
        # Python and NumPy run the same algorithm, so each needs different bytes.
        self.seed_python(key[:8])
        self.seed_numpy(key[8:16])
        self.seed_torch(key[16:24])
        self.seed_held(key[24:])

    def seed_python(self, key: bytes) -> None:
        random.seed(int.from_bytes(key, "little"))

    def seed_numpy(self, key: bytes) -> None:
        np.random.seed(np.frombuffer(key, "<u4"))

    def seed_torch(self, key: bytes) -> None:
        # torch.manual_seed() would also queue work for every accelerator, at many times the cost.
        for generator in torch_default():
            generator.manual_seed(int.from_bytes(key, "little"))

    def seed_held(self, key: bytes) -> None:
        for place, generator in enumerate(self.held):
            reseed(generator, entropy(key, place))

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Put every generator back afterwards, for loading in the caller's own process."""
        saved = [snapshot(each) for each in (*global_generators(), *self.held)]
        try:
            yield
        finally:
            for restore in saved:
                restore()

"""Give every batch, and every pass over a stream or a sampler, random draws of its own."""

from __future__ import annotations

import random
from contextlib import contextmanager
from typing import Any, Callable, Container, Iterable, Iterator

import numpy as np

from . import generators as rng
from .digest import digest
from .generators import Named, Places, entropy, reseed

__all__ = ["Seeder", "entropy"]


class Seeder:
    """Seeds the global generators, and those that can be reached from `owners`."""

    spared: Container[int | str] = ()
    _torch_state: Any = None

    def __init__(self, *owners: object, places: Places | None = None) -> None:
        self.places = places or Places()
        self.held = self.find_generators(owners)

    def find_generators(self, owners: Iterable[object]) -> Named:
        return self.places.generators(owners)

    def generators(self) -> Named:
        return {**dict(zip(("random", "numpy", "torch"), rng.global_generators())), **self.held}

    def states(self) -> Named:
        return {name: rng.saved_state(each) for name, each in self.generators().items()}

    def key(self, seed: int, epoch: int, rank: int, batch: object) -> bytes:
        """Return what a batch's draws depend on. The worker is deliberately no part of it."""
        return entropy(seed, epoch, rank, batch)

    def seed(self, key: bytes, often: bool = False) -> None:
        # Python and NumPy run the same algorithm, so each needs different bytes.
        if "random" not in self.spared:
            random.seed(int.from_bytes(key[:8], "little"))
        if "numpy" not in self.spared:
            self.seed_numpy(key[8:16])
        for generator in () if "torch" in self.spared else rng.torch_default():
            # torch.manual_seed() would also queue work for each accelerator, at a high cost.
            generator.manual_seed(int.from_bytes(key[16:24], "little"))
            if often:
                self.fill_torch_state(generator, key)
        for name, generator in self.held.items():
            if name not in self.spared:
                reseed(generator, entropy(key[24:], name))

    def seed_numpy(self, key: bytes) -> None:
        np.random.seed(np.frombuffer(key, "<u4"))

    def fill_torch_state(self, generator: Any, key: bytes) -> None:
        """torch keeps 32 bits of a seed, so two batches in 80,000 would have the same draws."""
        if self._torch_state is None:
            self._torch_state, self._source = generator.get_state(), np.random.PCG64(0)
            self._words = self._torch_state.numpy().view(np.uint64)
        reseed(self._source, key)
        self._words[0], self._words[3:627] = generator.initial_seed(), self._source.random_raw(624)
        generator.set_state(self._torch_state)

    def start(self, key: Callable[[object], bytes], kept: Named, epoch: int) -> None:
        """Seed a pass over a stream or a sampler once, so that it may go on to seed itself."""
        self.seed(key(0))
        self.restart(kept, epoch)

    def each_step(self, steps: Iterator[Any]) -> Iterator[Any]:
        return steps

    def restart(self, states: Named, *salt: int) -> None:
        """Put generators in the `states` that the user gave them, or in ones that `salt` varies."""
        for name, generator in self.generators().items():
            if name in states:
                rng.restore_state(generator, states[name])
                if any(salt):
                    reseed(generator, entropy(digest(rng.state_of(generator)), *salt))

    def snapshot(self) -> Callable[[], object]:
        """Return a function that puts every generator back as it is now."""
        saved = list(map(rng.snapshot, self.generators().values()))
        return lambda: [restore() for restore in saved]

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Put every generator back afterwards, for loading in the caller's own process."""
        restore = self.snapshot()
        try:
            yield
        finally:
            restore()

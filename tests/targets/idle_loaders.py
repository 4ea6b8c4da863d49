"""Loaders that skip the work that a rule is about. None of them has earned a pass."""

from collections.abc import Sized
from contextlib import suppress

import numpy as np

from loadercheck import Backend
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class Nothing(Backend):
    pass


class Idle(Backend):
    """Accepts every option and has every part, so that no rule is simply unsupported."""

    def make_loader(self, dataset, **options):
        return self.epochs(dataset)

    make_stream = make_loader

    def save(self, loader, batches):
        return {}

    def restore(self, loader, state):
        return iter(loader)


class Empty(Idle):
    def epochs(self, dataset):
        return []

    def records(self, path, transform, before_read):
        return []

    def frozen_in_degrees(self, graphs):
        return np.array([])


class Typo(Idle):
    def epochs(self, dataset):
        return map(self.load, range(1))

    def load(self, *args):
        raise NameError("a typo in the loader")

    records = frozen_in_degrees = load


class RaisesAfterReading(Typo):
    """Reaches any fault that a reproducer plants, and then fails for a reason of its own."""

    def epochs(self, dataset):
        if isinstance(dataset, Sized):
            for index in range(min(len(dataset), 64)):
                with suppress(Exception):
                    dataset[index]
        yield from super().epochs(dataset)


class IgnoresOptions(Adapter):
    """Loads every sample in the caller, in order, whatever it is asked."""

    def make_loader(self, dataset, batch_size, **options):
        return Loader(dataset, batch_size)

    def restore(self, loader, state):
        return iter(loader)


class DropsBadBatches:
    def __init__(self, dataset, batch_size):
        self.dataset, self.size = dataset, batch_size

    def __iter__(self):
        for start in range(0, len(self.dataset), self.size):
            with suppress(ValueError):
                yield np.stack([self.dataset[start + row] for row in range(self.size)])

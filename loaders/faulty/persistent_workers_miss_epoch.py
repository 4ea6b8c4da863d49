"""Workers do the shuffling, by the epoch in which they were started."""

from typing import Any

import numpy as np

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.fetch import Fetcher
from loadercheck.loaders.reference.job import Task
from loadercheck.loaders.reference.order import Order


class NeverShuffles(Order):
    def permutation(self, length: int, seed: int, epoch: int) -> Any:
        return np.arange(length)


class ShufflesOnce(Fetcher):
    order: Any = None

    def fetch(self, task: Task) -> Any:
        if self.order is None:
            shuffler = np.random.default_rng([task.seed, task.epoch])
            self.order = shuffler.permutation(len(self.job.dataset))
        return super().fetch(task._replace(indices=self.order[list(task.indices)]))


class FaultyLoader(Loader):
    order_class = NeverShuffles
    fetcher_class = ShufflesOnce


@twin(verdict="wrong-data", signature="two epochs have the same order")
class Twin(Adapter):
    loader_class = FaultyLoader

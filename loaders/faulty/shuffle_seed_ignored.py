"""The shuffle draws from a fresh generator, whatever the seed."""

from typing import Any

import numpy as np

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class IgnoresSeed(Order):
    def permutation(self, length: int, seed: int, epoch: int) -> Any:
        return np.random.default_rng().permutation(length)


class FaultyLoader(Loader):
    order_class = IgnoresSeed


@twin(verdict="wrong-data", signature="one seed gave two orders")
class Twin(Adapter):
    loader_class = FaultyLoader

"""The shuffle draws from a fresh generator, whatever the seed."""

from typing import Any

import numpy as np

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class Unseeded(Order):
    def permutation(self, length: int, seed: int, epoch: int) -> Any:
        return np.random.default_rng().permutation(length)


class UnseededLoader(Loader):
    order_class = Unseeded


@twin(verdict="wrong-data", signature="one seed gave two orders")
class Twin(Adapter):
    loader_class = UnseededLoader

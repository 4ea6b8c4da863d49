"""The shuffle never learns which epoch it is."""

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class AlwaysEpochZero(Order):
    def permutation(self, length: int, seed: int, epoch: int) -> Any:
        return super().permutation(length, seed, 0)


class FaultyLoader(Loader):
    order_class = AlwaysEpochZero


@twin(verdict="wrong-data", signature="two epochs have the same order")
class Twin(Adapter):
    loader_class = FaultyLoader

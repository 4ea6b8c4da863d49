"""Each rank adds its number to the seed of the shuffle."""

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class ShufflesPerRank(Order):
    def permutation(self, length: int, seed: int, epoch: int) -> Any:
        return super().permutation(length, seed + self.job.rank, epoch)


class FaultyLoader(Loader):
    order_class = ShufflesPerRank


@twin(verdict="wrong-data", signature="lost .*duplicated")
class Twin(Adapter):
    loader_class = FaultyLoader

"""With several ranks, a constant takes the place of the seed."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class ConstantSeedForRanks(Order):
    def permutation(self, length: int, seed: int, epoch: int) -> Any:
        return super().permutation(length, seed if self.job.world_size == 1 else 42, epoch)


class FaultyLoader(Loader):
    order_class = ConstantSeedForRanks


@twin(verdict="wrong-data", signature="two seeds gave one order")
class Twin(Adapter):
    loader_class = FaultyLoader

"""Shares are cut to equal lengths, whatever `drop_last` says."""

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class DropsRemainder(Order):
    def shard(self, indices: Any) -> Any:
        return super().shard(indices[: len(indices) - len(indices) % self.job.world_size])


class FaultyLoader(Loader):
    order_class = DropsRemainder


@twin(verdict="wrong-data", signature="lost 2")
class Twin(Adapter):
    loader_class = FaultyLoader

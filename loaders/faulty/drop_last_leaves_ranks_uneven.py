"""Each rank takes its slice, and only then drops what does not fill a batch."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class DropsWithinEachRank(Order):
    def shard(self, indices: Any) -> Any:
        return indices[self.job.rank :: self.job.world_size]


class FaultyLoader(Loader):
    order_class = DropsWithinEachRank


@twin(verdict="wrong-data", signature="the ranks took")
class Twin(Adapter):
    loader_class = FaultyLoader

"""The first samples are repeated until the shares are equal."""

from typing import Any

import numpy as np

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class PadsShards(Order):
    def shard(self, indices: Any) -> Any:
        return super().shard(np.append(indices, indices[: -len(indices) % self.job.world_size]))


class FaultyLoader(Loader):
    order_class = PadsShards


@twin(verdict="wrong-data", signature="duplicated 1")
class Twin(Adapter):
    loader_class = FaultyLoader

"""The first samples are repeated until the shares are equal."""

from typing import Any

import numpy as np

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class PadsToFit(Order):
    def shard(self, indices: Any) -> Any:
        return super().shard(np.append(indices, indices[: -len(indices) % self.job.world_size]))


class PaddingLoader(Loader):
    order_class = PadsToFit


@twin(verdict="wrong-data", signature="duplicated 1")
class Twin(Adapter):
    loader_class = PaddingLoader

"""The ranks are dealt whole files of samples, however few files there are."""

from typing import Any

import numpy as np

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order

SAMPLES_IN_A_FILE = 8


class ShardsByFile(Order):
    def shard(self, indices: Any) -> Any:
        files = np.arange(len(indices)) // SAMPLES_IN_A_FILE
        return np.asarray(indices)[files % self.job.world_size == self.job.rank]


class FaultyLoader(Loader):
    order_class = ShardsByFile


@twin(verdict="wrong-data", signature="rank 2 got no data")
class Twin(Adapter):
    loader_class = FaultyLoader

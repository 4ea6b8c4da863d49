"""Each rank batches its own slice, whatever the others have."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class BatchesOwnSlice(Order):
    def _layout(self, indices: Any) -> Any:
        if self.job.drop_last:
            return super()._layout(indices)
        mine = self.shard(indices)
        return mine, range(0, len(mine), self.job.batch_size or 1), []


class FaultyLoader(Loader):
    order_class = BatchesOwnSlice


@twin(verdict="wrong-data", signature="the ranks took")
class Twin(Adapter):
    loader_class = FaultyLoader

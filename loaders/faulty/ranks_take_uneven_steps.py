"""Each rank cuts its own share into batches, without regard to the others."""

from __future__ import annotations

from typing import Any, Iterator, Sequence

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Position
from loadercheck.loaders.reference.order import Order


class NeverSplitsBatches(Order):
    def batches(self, position: Position) -> Iterator[Sequence[Any]]:
        mine, size = list(self.shard(range(len(self.job.dataset)))), self.job.batch_size or 1
        return (mine[start : start + size] for start in range(0, len(mine), size))


class FaultyLoader(Loader):
    order_class = NeverSplitsBatches


@twin(verdict="hang", signature="rank 1 left before step 2")
class Twin(Adapter):
    loader_class = FaultyLoader

"""The sampler is started when the epoch is set up, and again when its workers are ready."""

from __future__ import annotations

from typing import Any, Iterator, Sequence

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Position
from loadercheck.loaders.reference.order import Order


class StartsTwice(Order):
    def batches(self, position: Position) -> Iterator[Sequence[Any]]:
        if self.job.num_workers:
            iter(self.source)
        return super().batches(position)


class FaultyLoader(Loader):
    order_class = StartsTwice


@twin(verdict="wrong-data", signature="12: 0-11", min_workers=1)
class Twin(Adapter):
    loader_class = FaultyLoader

"""An epoch has `length // batch_size` batches."""

from itertools import islice
from typing import Any, Iterator, Sequence

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Position
from loadercheck.loaders.reference.order import Order


class RoundsDown(Order):
    def batches(self, position: Position) -> Iterator[Sequence[Any]]:
        return islice(
            super().batches(position), len(self.job.dataset) // (self.job.batch_size or 1)
        )


class FaultyLoader(Loader):
    order_class = RoundsDown


@twin(verdict="wrong-data", signature="lost 3: 40-42")
class Twin(Adapter):
    loader_class = FaultyLoader

"""With no seed a sampler is left alone, and nothing compares the ranks."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Iterator, Sequence

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Position
from loadercheck.loaders.reference.order import Order


class LeavesSamplerAlone(Order):
    def batches(self, position: Position) -> Iterator[Sequence[Any]]:
        self.job = replace(self.job, seeds_sampler=self.job.seeded, reads_twice=False)
        return super().batches(position)


class FaultyLoader(Loader):
    order_class = LeavesSamplerAlone


@twin(verdict="wrong-data", signature="lost .*duplicated")
class Twin(Adapter):
    loader_class = FaultyLoader

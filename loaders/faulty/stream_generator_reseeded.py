"""A stream's generators are seeded for each batch, whoever seeded them before."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Position


class ReseedsEveryGenerator(Loader):
    def keeps_seeded(self, position: Position) -> bool:
        return False


@twin(verdict="wrong-data", signature="lost .*duplicated")
class Twin(Adapter):
    loader_class = ReseedsEveryGenerator

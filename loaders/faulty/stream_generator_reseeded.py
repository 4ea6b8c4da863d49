"""A stream's generators are seeded for each batch, whoever seeded them before."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class ReseedsEveryGenerator(Loader):
    def _generator_rule(self, group_size: int) -> str:
        return "reseed"


@twin(verdict="wrong-data", signature="lost .*duplicated")
class Twin(Adapter):
    loader_class = ReseedsEveryGenerator

"""The mix ends when its shortest source does."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Mix


class StopsAtTheShortest(Mix):
    def schedule(self, repeat: bool) -> Any:
        return super().schedule(repeat)[: len(self.sources) * min(map(len, self.sources))]


@twin(verdict="wrong-data", signature="lost 32: 32-63")
class Twin(Adapter):
    mix_class = StopsAtTheShortest

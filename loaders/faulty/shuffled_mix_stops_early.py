"""To shuffle a mix it is built again, with the default rule: stop at the shortest source."""

from __future__ import annotations

from typing import Any, Iterable

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter

from .mix_loses_longest_tail import StopsAtTheShortest


@twin(verdict="wrong-data", signature=r"shuffle=True, the mix ended \d+ samples early")
class Twin(Adapter):
    def make_loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        if options.get("shuffle"):
            dataset = StopsAtTheShortest(dataset.sources, dataset.weights)
        return super().make_loader(dataset, **options)

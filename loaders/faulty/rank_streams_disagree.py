"""Each rank reads the stream once, and has nothing to compare it with."""

from __future__ import annotations

from typing import Any, Iterable

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter


@twin(verdict="wrong-data", signature="lost .*duplicated")
class Twin(Adapter):
    def make_loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        return self.loader_class(dataset, check_ranks=False, **options)

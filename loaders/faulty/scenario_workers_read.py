"""A shuffle merges the shards into one, which leaves work for one worker."""

from __future__ import annotations

from typing import Any, Iterable

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter


@twin(verdict="wrong-data", signature=r"1 of \d+ workers read")
class Twin(Adapter):
    def make_loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        workers = 1 if options.get("shuffle") else self.workers
        return Adapter(workers, self.start_method).make_loader(dataset, **options)

"""The loader that skips is a new one, and starts its count of epochs again."""

from __future__ import annotations

from typing import Any, Iterator

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


@twin(verdict="wrong-data", signature="lost 8: 0-7")
class Twin(Adapter):
    def skip(self, loader: Any, batches: int) -> Iterator[Any]:
        fresh = Loader(loader.dataset, loader.batch_size, sampler=loader.sampler)
        self.start_epoch(fresh, 0)
        return super().skip(fresh, batches)

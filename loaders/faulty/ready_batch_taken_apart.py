"""Whatever was loaded is made into a list for `collate_fn`."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.fetch import Fetcher


class ListsEveryResult(Fetcher):
    def apply_collate_fn(self, loaded: Any) -> Any:
        return super().apply_collate_fn(list(loaded))


class FaultyLoader(Loader):
    fetcher_class = ListsEveryResult


@twin(verdict="wrong-data", signature="got the batch's keys")
class Twin(Adapter):
    loader_class = FaultyLoader

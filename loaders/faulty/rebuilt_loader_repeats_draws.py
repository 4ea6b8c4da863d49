"""Each loader begins at the first epoch of the seed that ranks fall back on."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class FaultyLoader(Loader):
    def _series_name(self) -> None:
        return None


@twin(verdict="wrong-data", signature="duplicated random draws across epochs")
class Twin(Adapter):
    loader_class = FaultyLoader

"""A resume skips its count of batches without looking whether they were there."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator


class SkipsUnchecked(LoaderIterator):
    def replays(self) -> bool:
        return False


class FaultyLoader(Loader):
    iterator_class = SkipsUnchecked


@twin(verdict="wrong-data", signature="with no error, and gave 0 batches")
class Twin(Adapter):
    loader_class = FaultyLoader

"""While an epoch is under way, `iter()` hands out the same iterator again."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator


class ReusesLiveIterator(Loader):
    current: LoaderIterator | None = None

    def __iter__(self) -> LoaderIterator:
        if self.current is None or self.current.position.finished:
            self.current = super().__iter__()
        return self.current


@twin(verdict="wrong-data", signature="lost 8")
class Twin(Adapter):
    loader_class = ReusesLiveIterator

"""The iterator remembers every batch that it has handed on."""

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator


class KeepsDeliveredBatches(LoaderIterator):
    def __next__(self) -> Any:
        batch = super().__next__()
        vars(self).setdefault("delivered", []).append(batch)
        return batch


class FaultyLoader(Loader):
    iterator_class = KeepsDeliveredBatches


@twin(verdict="leak", signature="memory in the parent grew")
class Twin(Adapter):
    loader_class = FaultyLoader

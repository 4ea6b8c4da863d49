"""A batch of length 1 is taken for a wrapper around one field, and unwrapped."""

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator


class UnwrapsOneItemBatch(LoaderIterator):
    def __next__(self) -> Any:
        batch = super().__next__()
        return batch[0] if len(batch) == 1 else batch


class FaultyLoader(Loader):
    iterator_class = UnwrapsOneItemBatch


@twin(verdict="wrong-data", signature="lost its axis")
class Twin(Adapter):
    loader_class = FaultyLoader

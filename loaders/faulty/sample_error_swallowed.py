"""A batch that fails is dropped, and the epoch goes on."""

from contextlib import suppress
from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator


class SwallowsErrors(LoaderIterator):
    def __next__(self) -> Any:
        while True:
            with suppress(ValueError):
                return super().__next__()


class FaultyLoader(Loader):
    iterator_class = SwallowsErrors


@twin(verdict="wrong-data", signature="ended with no error after 60 of 64")
class Twin(Adapter):
    loader_class = FaultyLoader

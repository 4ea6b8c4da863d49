"""The iterator is a generator, which its first exception finishes."""

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class GeneratorLoader(Loader):
    def __iter__(self) -> Any:
        yield from super().__iter__()


@twin(verdict="wrong-data", signature="ended quietly, at 20 of 64")
class Twin(Adapter):
    loader_class = GeneratorLoader

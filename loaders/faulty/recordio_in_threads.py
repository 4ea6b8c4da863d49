"""The reader seeks and reads with no lock."""

from contextlib import nullcontext
from typing import Any

from loadercheck import Backend, twin
from loadercheck.loaders.backends.reference import Adapter


@twin(verdict="wrong-data", signature="wrong records")
class Twin(Adapter):
    def records(self, *args: Any, **kwargs: Any) -> Any:
        reader = Backend.records(self, *args, **kwargs)
        reader.lock = nullcontext()
        return reader

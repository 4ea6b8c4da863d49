"""An error in a stream ends the iterator, which then answers every call with another error."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator


class GivesUp(LoaderIterator):
    def next_batch(self) -> tuple[Any, BaseException | None]:
        if self._had_error:
            return None, RuntimeError("this iterator cannot continue")
        return super().next_batch()


class FaultyLoader(Loader):
    iterator_class = GivesUp


@twin(verdict="error", signature="the epoch had not ended")
class Twin(Adapter):
    loader_class = FaultyLoader

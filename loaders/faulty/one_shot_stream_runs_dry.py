"""Every stream is taken to start again, and any epoch may be empty."""

from __future__ import annotations

from typing import Any, Iterable

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class AcceptsEmptyEpochs(Order):
    def says_empty(self) -> bool:
        return True


class RereadsIterators(Loader):
    order_class = AcceptsEmptyEpochs

    def check_rereadable(self) -> None:
        pass


@twin(verdict="wrong-data", signature="had 32 and 0 samples")
class Twin(Adapter):
    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        # Workers that start anew would each get an unread copy.
        return self.make_loader(samples, persistent_workers=self.workers > 0, **options)

    loader_class = RereadsIterators

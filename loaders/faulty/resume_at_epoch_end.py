"""An epoch that has ended is saved as if it were still under way."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Position


class SavesEndedEpoch(Loader):
    def current_position(self) -> Position:
        return self._newest or self._next


@twin(verdict="wrong-data", signature="got 0 samples for 32")
class Twin(Adapter):
    loader_class = SavesEndedEpoch

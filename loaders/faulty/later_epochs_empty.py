"""The count of batches is not set back when an epoch ends."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Position


class NeverRewinds(Loader):
    def following(self, position: Position) -> Position:
        return Position(position.seed, position.epoch + 1, batch=len(self))


@twin(verdict="wrong-data", signature="got 0 samples for 32")
class Twin(Adapter):
    loader_class = NeverRewinds

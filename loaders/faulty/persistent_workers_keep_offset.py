"""While the workers last, each epoch begins at the batch where the one before it began."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Position


class WorkersKeepTheirOffset(Loader):
    def following(self, position: Position) -> Position:
        return Position(position.seed, position.epoch + 1, position.batch * self._roster.persistent)


@twin(verdict="wrong-data", signature="lost 16: 0-15")
class Twin(Adapter):
    loader_class = WorkersKeepTheirOffset

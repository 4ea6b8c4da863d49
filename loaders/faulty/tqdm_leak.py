"""The tqdm that keeps abandoned bars, over a loader that lets every iterator keep its workers."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.roster import Roster


class KeepsAbandonedWorkers(Roster):
    def make_room(self) -> None:
        pass


class FaultyLoader(Loader):
    roster_class = KeepsAbandonedWorkers


@twin(verdict="leak", signature="processes in the parent grew", pins={"tqdm": "4.31.1"})
class Twin(Adapter):
    loader_class = FaultyLoader

"""Teams are registered when they start, and only the end of an epoch stops one."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator

teams: list[object] = []


class StopsOnlyAtTheEnd(LoaderIterator):
    def release(self) -> None:
        if self.position.finished:
            super().release()
        else:
            teams.append(self.team)


class FaultyLoader(Loader):
    iterator_class = StopsOnlyAtTheEnd


@twin(verdict="leak", signature="processes in the parent grew")
class Twin(Adapter):
    loader_class = FaultyLoader

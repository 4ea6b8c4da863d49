"""Whichever batch is ready first is handed on first."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator
from loadercheck.loaders.reference.job import Task


class YieldsInCompletionOrder(LoaderIterator):
    def take(self) -> tuple[Task, Any, BaseException | None]:
        team = self.team
        assert team is not None
        while not (ready := [t for t in self.pending if team.member_for(t.number).answers]):
            team._listen(0.1)
        self.pending.remove(ready[0])
        self.pending.appendleft(ready[0])
        return super().take()


class FaultyLoader(Loader):
    iterator_class = YieldsInCompletionOrder


@twin(verdict="wrong-data", signature="reordered")
class Twin(Adapter):
    loader_class = FaultyLoader

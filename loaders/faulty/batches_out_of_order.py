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
        assert self.team is not None
        ready = self.team.first_answered(self.pending, self.timeout)
        self.pending.remove(ready)
        self.pending.appendleft(ready)
        return super().take()


class FaultyLoader(Loader):
    iterator_class = YieldsInCompletionOrder


@twin(verdict="wrong-data", signature="reordered")
class Twin(Adapter):
    loader_class = FaultyLoader

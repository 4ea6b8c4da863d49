"""There is always room for another batch, and a thread keeps taking them in."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator
from loadercheck.loaders.reference.job import Task


class PrefetchesEverything(LoaderIterator):
    def has_room(self) -> bool:
        return True

    def take(self) -> tuple[Task, Any, BaseException | None]:
        assert self.team is not None
        while sum(len(worker.answers) for worker in self.team.workers) < len(self.pending):
            self.team.receive(0.1)
        return super().take()


class FaultyLoader(Loader):
    iterator_class = PrefetchesEverything


@twin(verdict="leak", signature="prefetch has no bound")
class Twin(Adapter):
    loader_class = FaultyLoader

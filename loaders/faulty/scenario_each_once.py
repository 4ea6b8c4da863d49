"""With a deep prefetch, the window that is open when the plan runs out is never handed on."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator
from loadercheck.loaders.reference.job import Task


class DropsLastWindow(LoaderIterator):
    def next_task(self) -> Task | None:
        task = super().next_task()
        if task is None and self.prefetch > 2 * self.job.num_workers:
            self.pending.clear()
        return task


class FaultyLoader(Loader):
    iterator_class = DropsLastWindow


@twin(verdict="wrong-data", signature=r"lost \d+", min_workers=1)
class Twin(Adapter):
    loader_class = FaultyLoader

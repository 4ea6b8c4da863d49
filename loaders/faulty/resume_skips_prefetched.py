"""The saved position is that of the newest batch that was asked of the workers."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator
from loadercheck.loaders.reference.job import Task


class CountsPrefetched(LoaderIterator):
    def record(self, task: Task) -> None:
        super().record(self.pending[-1] if self.pending else task)


class FaultyLoader(Loader):
    iterator_class = CountsPrefetched


@twin(verdict="wrong-data", signature="lost \\d+: 12-", min_workers=1)
class Twin(Adapter):
    loader_class = FaultyLoader

"""Nobody compares what the workers have read."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator
from loadercheck.loaders.reference.job import Task
from loadercheck.loaders.reference.streams import Receipt, StreamChecker


class ComparesNothing(StreamChecker):
    def compare(self, task: Task, receipt: Receipt) -> None:
        pass


class FaultyIterator(LoaderIterator):
    checker_class = ComparesNothing


class FaultyLoader(Loader):
    iterator_class = FaultyIterator


@twin(verdict="wrong-data", signature="lost .*duplicated")
class Twin(Adapter):
    loader_class = FaultyLoader

"""A batch that does not pickle is printed by the worker and never sent."""

import traceback

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Task
from loadercheck.loaders.reference.worker import Worker


class DropsUnpicklableBatch(Worker):
    def report_unsendable(self, error: Exception, task: Task) -> None:
        traceback.print_exc()


class FaultyLoader(Loader):
    worker_class = DropsUnpicklableBatch


@twin(verdict="hang", signature="cannot leave its process")
class Twin(Adapter):
    loader_class = FaultyLoader

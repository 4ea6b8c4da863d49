"""A batch that does not pickle is printed by the worker and never sent."""

import traceback

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Task
from loadercheck.loaders.reference.process import Answer
from loadercheck.loaders.reference.team import Team
from loadercheck.loaders.reference.worker import Worker


class DropsUnpicklableBatch(Worker):
    def report_unsendable(self, error: Exception, task: Task) -> None:
        traceback.print_exc()


class WaitsForTheMissingAnswer(Team):
    def check_answer(self, answer: Answer, task: Task) -> None:
        while answer.number != task.number:  # Later ones are kept for their turn, as torch does.
            self.receive(1)


class FaultyLoader(Loader):
    team_class = WaitsForTheMissingAnswer
    worker_class = DropsUnpicklableBatch


@twin(verdict="hang", signature="cannot leave its process")
class Twin(Adapter):
    loader_class = FaultyLoader

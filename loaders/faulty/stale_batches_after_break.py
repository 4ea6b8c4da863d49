"""Persistent workers' answers to an abandoned iterator go to the next one."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Task
from loadercheck.loaders.reference.process import Answer
from loadercheck.loaders.reference.team import Team


class KeepsStaleBatches(Team):
    def is_stale(self, answer: Answer, task: Task) -> bool:
        return False

    def check_answer(self, answer: Answer, task: Task) -> None:
        pass


class FaultyLoader(Loader):
    team_class = KeepsStaleBatches


@twin(verdict="wrong-data", signature="duplicated")
class Twin(Adapter):
    loader_class = FaultyLoader

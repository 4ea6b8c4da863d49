"""Answers are taken in turn, and an interrupted start forgets those that it had asked for."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator
from loadercheck.loaders.reference.job import Task
from loadercheck.loaders.reference.process import Answer
from loadercheck.loaders.reference.team import Team


class TakesAnswersInTurn(Team):
    def is_stale(self, answer: Answer, task: Task) -> bool:
        return False

    def check_answer(self, answer: Answer, task: Task) -> None:
        pass


class KeepsInterruptedWorkers(LoaderIterator):
    def release(self) -> None:
        team, self.team = self.team, None
        if team is None:
            return
        if self._failure is None:  # An epoch that is only abandoned takes what it is still owed.
            for task in self.pending:
                team.collect(task, 0)
        self.roster.release(team)


class FaultyLoader(Loader):
    team_class = TakesAnswersInTurn
    iterator_class = KeepsInterruptedWorkers


@twin(verdict="wrong-data", signature="lost .*duplicated")
class Twin(Adapter):
    loader_class = FaultyLoader

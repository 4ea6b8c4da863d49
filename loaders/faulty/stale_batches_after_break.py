"""Persistent workers' answers to an abandoned iterator go to the next one."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.team import Team


class KeepsStaleBatches(Team):
    def forget_tasks(self) -> None:
        pass


class FaultyLoader(Loader):
    team_class = KeepsStaleBatches


@twin(verdict="wrong-data", signature="duplicated")
class Twin(Adapter):
    loader_class = FaultyLoader

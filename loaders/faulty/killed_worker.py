"""The parent does not look at whether its workers are alive."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.process import WorkerProcess
from loadercheck.loaders.reference.team import Team


class IgnoresDeadWorkers(Team):
    def worker_died(self, worker: WorkerProcess) -> None:
        pass


class FaultyLoader(Loader):
    team_class = IgnoresDeadWorkers


@twin(verdict="hang", signature="in collect")
class Twin(Adapter):
    loader_class = FaultyLoader

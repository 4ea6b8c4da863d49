"""A worker that fails to start just dies, and the parent does not look out for that."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.process import WorkerProcess
from loadercheck.loaders.reference.team import Team
from loadercheck.loaders.reference.worker import Worker


class DiesUnreported(Worker):
    def report_broken(self, error: BaseException) -> None:
        raise error


class IgnoresDeadWorkers(Team):
    def worker_died(self, worker: WorkerProcess) -> None:
        pass


class FaultyLoader(Loader):
    worker_class = DiesUnreported
    team_class = IgnoresDeadWorkers


@twin(verdict="hang", signature="RecursionError")
class Twin(Adapter):
    loader_class = FaultyLoader

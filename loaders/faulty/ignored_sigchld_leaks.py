"""Only multiprocessing is asked whether a worker has ended."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.team import Team


class LeavesProcessesToMultiprocessing(Team):
    def stop(self) -> None:
        for worker in self.workers:
            worker.channel.hang_up()
            worker.process.join()
            worker.process = None  # It frees a process whose status it has, and keeps the others.
        super().stop()


class FaultyLoader(Loader):
    team_class = LeavesProcessesToMultiprocessing


@twin(verdict="leak", signature="descriptors in the parent grew", start_methods=["fork", "spawn"])
class Twin(Adapter):
    loader_class = FaultyLoader

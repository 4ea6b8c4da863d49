"""A worker has no lifeline, and holds the parent's end of its own channel open."""

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Task
from loadercheck.loaders.reference.team import Team
from loadercheck.loaders.reference.worker import Worker


class KeepsParentEndOpen(Team):
    def start(self, seed: int, epoch: int) -> None:
        super().start(seed, epoch)
        for worker in self.workers:
            # A descriptor that is sent to the worker stays open there, as an inherited one would.
            task = Task(-1, seed, epoch, 0, [0])
            worker.channel.send(([tuple(task)], []), worker.channel.socket.fileno())


class IgnoresParentDeath(Worker):
    def die_with_parent(self, lifeline: Any) -> None:
        pass


class FaultyLoader(Loader):
    team_class = KeepsParentEndOpen
    worker_class = IgnoresParentDeath


@twin(verdict="orphan", signature="outlived the training script")
class Twin(Adapter):
    loader_class = FaultyLoader

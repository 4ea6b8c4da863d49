"""The parent watches each worker through a copy of its sentinel, and never closes the copy."""

import os

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.team import Team


class LeaksSentinels(Team):
    def start(self, seed: int, epoch: int) -> None:
        super().start(seed, epoch)
        self.sentinels = [os.dup(worker.process.sentinel) for worker in self.workers]


class FaultyLoader(Loader):
    team_class = LeaksSentinels


@twin(verdict="leak", signature="descriptors in the parent grew")
class Twin(Adapter):
    loader_class = FaultyLoader

"""At exit the parent waits for its workers, without having told them to stop."""

import atexit

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.team import Team


class JoinsAtExit(Team):
    def start(self, seed: int, epoch: int) -> None:
        super().start(seed, epoch)
        for worker in self.workers:
            atexit.register(worker.process.join)


class FaultyLoader(Loader):
    team_class = JoinsAtExit


@twin(verdict="hang", signature="(?s)at interpreter exit.* in join")
class Twin(Adapter):
    loader_class = FaultyLoader

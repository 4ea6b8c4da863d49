"""Stopping waits for each worker to finish its read, with no limit."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.team import Team


class JoinsWithoutLimit(Team):
    def stop(self) -> None:
        for worker in self.workers:
            worker.channel.hang_up()
            worker.process.join()
        super().stop()


class FaultyLoader(Loader):
    team_class = JoinsWithoutLimit


@twin(verdict="hang", signature="(?s) in join.* in close")
class Twin(Adapter):
    loader_class = FaultyLoader

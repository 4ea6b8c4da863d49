"""A slot of shared memory goes back to its worker as soon as its batch has been handed on."""

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.memory import Mapping, Window
from loadercheck.loaders.reference.team import Team
from loadercheck.loaders.reference.transport import Unpacker


class ReusesHeldMemory(Unpacker):
    def lend(self, mapping: Mapping, slot: int) -> Any:
        self.give_back(slot)
        return Window(mapping).array()


class FaultyTeam(Team):
    unpacker_class = ReusesHeldMemory


class FaultyLoader(Loader):
    team_class = FaultyTeam


@twin(verdict="wrong-data", signature="lost .*duplicated", min_workers=1)
class Twin(Adapter):
    loader_class = FaultyLoader

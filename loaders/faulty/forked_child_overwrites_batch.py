"""A batch stays in shared memory across a fork."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.memory import Mapping
from loadercheck.loaders.reference.team import Team
from loadercheck.loaders.reference.transport import Unpacker


class NeverDetaches(Unpacker):
    def lend(self, mapping: Mapping, slot: int) -> Any:
        vars(mapping)["detach"] = lambda: None
        return super().lend(mapping, slot)


class FaultyTeam(Team):
    unpacker_class = NeverDetaches


class FaultyLoader(Loader):
    team_class = FaultyTeam


@twin(verdict="wrong-data", signature="the child overwrote")
class Twin(Adapter):
    loader_class = FaultyLoader

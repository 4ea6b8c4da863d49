"""Every array of a batch is a view of the batch's one slot."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.team import Team
from loadercheck.loaders.reference.transport import Unpacker


class LendsEveryPart(Unpacker):
    least_share = 0


class FaultyTeam(Team):
    unpacker_class = LendsEveryPart


class FaultyLoader(Loader):
    team_class = FaultyTeam


@twin(verdict="leak", signature="of labels kept")
class Twin(Adapter):
    loader_class = FaultyLoader

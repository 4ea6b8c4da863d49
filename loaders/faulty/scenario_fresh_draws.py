"""The rank is no part of the seed."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.seeding import Seeder


class SameOnEveryRank(Seeder):
    def key(self, seed: int, epoch: int, rank: int, batch: object) -> bytes:
        return super().key(seed, epoch, 0, batch)


class FaultyLoader(Loader):
    seeder_class = SameOnEveryRank


@twin(verdict="wrong-data", signature="repeat across ranks")
class Twin(Adapter):
    loader_class = FaultyLoader

"""The epoch is no part of the seed."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.seeding import Seeder


class SameEveryEpoch(Seeder):
    def key(self, seed: int, epoch: int, rank: int, batch: object) -> bytes:
        return super().key(seed, 0, rank, batch)


class FaultyLoader(Loader):
    seeder_class = SameEveryEpoch


@twin(verdict="wrong-data", signature="duplicated random draws .* across epochs")
class Twin(Adapter):
    loader_class = FaultyLoader

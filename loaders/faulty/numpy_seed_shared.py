"""Workers seed every generator but NumPy's."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.seeding import Seeder


class SkipsNumPySeed(Seeder):
    def seed_numpy(self, key: bytes) -> None:
        pass


class FaultyLoader(Loader):
    seeder_class = SkipsNumPySeed


@twin(verdict="wrong-data", signature="duplicated random draws", start_methods="fork")
class Twin(Adapter):
    loader_class = FaultyLoader

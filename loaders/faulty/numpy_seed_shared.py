"""Workers seed every generator but NumPy's."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.seeding import Seeder


class ForgetsNumPy(Seeder):
    def seed_numpy(self, key: bytes) -> None:
        pass


class ForgetfulLoader(Loader):
    seeder_class = ForgetsNumPy


@twin(verdict="wrong-data", signature="duplicated random draws", start_methods="fork")
class Twin(Adapter):
    loader_class = ForgetfulLoader

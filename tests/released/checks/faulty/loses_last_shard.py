from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class Cut(Order):
    def shard(self, indices):
        return super().shard(indices[: len(indices) - len(indices) % self.job.world_size])


class Faulty(Loader):
    order_class = Cut


@twin(verdict="wrong-data", signature="lost 1")
class Twin(Adapter):
    loader_class = Faulty

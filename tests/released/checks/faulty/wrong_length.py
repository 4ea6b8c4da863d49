from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class Faulty(Loader):
    def __len__(self):
        return len(self.dataset) // self.batch_size


@twin(verdict="error", signature="AssertionError")
class Twin(Adapter):
    loader_class = Faulty

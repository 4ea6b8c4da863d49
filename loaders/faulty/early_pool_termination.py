"""The loader's finalizer stops the workers, whoever is still using them."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class ClosesWhenCollected(Loader):
    def __del__(self) -> None:
        self.close()


@twin(verdict="error", signature="the loader is closed")
class Twin(Adapter):
    loader_class = ClosesWhenCollected

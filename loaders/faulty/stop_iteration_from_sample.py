"""A sample's StopIteration is taken for the end of the data."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.fetch import Fetcher
from loadercheck.loaders.reference.job import Signal, Task


class EndsOnStopIteration(Fetcher):
    def fetch(self, task: Task) -> object:
        try:
            return super().fetch(task)
        except RuntimeError as error:
            if isinstance(error.__cause__, StopIteration):
                return Signal.END
            raise


class FaultyLoader(Loader):
    fetcher_class = EndsOnStopIteration


@twin(verdict="wrong-data", signature="ended with no error after 20 of 64")
class Twin(Adapter):
    loader_class = FaultyLoader

"""A sample's StopIteration is taken for the end of the data."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.fetch import Fetcher
from loadercheck.loaders.reference.job import Signal


class EndsOnStopIteration(Fetcher):
    def stopped(self, error: BaseException) -> Signal:
        return Signal.END


class FaultyLoader(Loader):
    fetcher_class = EndsOnStopIteration


@twin(verdict="wrong-data", signature="ended with no error after 20 of 64")
class Twin(Adapter):
    loader_class = FaultyLoader

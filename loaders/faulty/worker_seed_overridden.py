"""Every generator is seeded for each batch, whatever worker_init_fn did to it."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.fetch import Fetcher


class ForgetsWhatWasSeeded(Fetcher):
    def initialise(self, seed: int, epoch: int) -> None:
        super().initialise(seed, epoch)
        self.initialised = {}


class FaultyLoader(Loader):
    fetcher_class = ForgetsWhatWasSeeded


@twin(verdict="wrong-data", signature="no worker began with")
class Twin(Adapter):
    loader_class = FaultyLoader

"""The epoch is passed on to the sampler alone."""

from __future__ import annotations

from loadercheck import Backend, twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class TellsOnlyTheSampler(Loader):
    def set_epoch(self, epoch: int) -> None:
        if hasattr(self.sampler, "set_epoch"):
            self.sampler.set_epoch(epoch)


@twin(verdict="wrong-data", signature="the batch sampler missed the epoch")
class Twin(Adapter):
    loader_class = TellsOnlyTheSampler
    start_epoch = Backend.start_epoch

"""Every stream is trusted to divide itself among the workers."""

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.job import Kind


class NeverDividesStreams(Loader):
    def kind_of(self, dataset: Any, has_sampler: bool) -> Kind:
        kind = super().kind_of(dataset, has_sampler)
        return Kind.SHARDED if kind is Kind.STRIDED else kind


@twin(verdict="wrong-data", signature="duplicated 64", min_workers=2)
class Twin(Adapter):
    loader_class = NeverDividesStreams

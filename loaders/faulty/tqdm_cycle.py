"""A tqdm whose bars are in a cycle, over a loader that lets every iterator keep its workers."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter

from .tqdm_leak import FaultyLoader


@twin(verdict="leak", signature="processes in the parent grew", pins={"tqdm": "4.60.0"})
class Twin(Adapter):
    loader_class = FaultyLoader

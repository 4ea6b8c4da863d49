"""Our subclass of torch's `DataLoader`, driven as torch's own is."""

from loadercheck.loaders.reference.torch import DataLoader

from .. import torch


class Adapter(torch.Adapter):
    restores_in_place = True
    loader_class = DataLoader

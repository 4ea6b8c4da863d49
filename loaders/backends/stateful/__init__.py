"""torchdata's `StatefulDataLoader`, which stands in for torch's `DataLoader`."""

from __future__ import annotations

from torchdata.stateful_dataloader import StatefulDataLoader
from torchdata.stateful_dataloader.sampler import StatefulDistributedSampler

from .. import torch
from . import variants


class Adapter(torch.Adapter):
    restores_in_place = True
    variants = variants
    loader_class = StatefulDataLoader
    sampler_class = StatefulDistributedSampler

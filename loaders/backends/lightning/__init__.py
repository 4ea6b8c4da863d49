"""A torch loader after Lightning Fabric's `setup_dataloaders`."""

from __future__ import annotations

import functools
import os
from typing import Any, Iterable

from lightning.fabric import Fabric
from torch.utils.data import IterableDataset

from loadercheck import DataLoaderBackend, Unsupported

from .. import torch
from .._launched import require_launched_as


@functools.lru_cache(maxsize=None)
def _fabric(pid: int, world_size: int) -> Any:
    """A script has one."""
    strategy = "ddp" if world_size > 1 else "auto"
    fabric = Fabric(accelerator="cpu", strategy=strategy, devices=world_size)
    fabric.launch()
    return fabric


class Adapter(torch.Adapter):
    needs_real_ranks = True

    def make_loader(
        self,
        dataset: Any,
        seed: int | None = None,
        rank: int = 0,
        world_size: int = 1,
        **options: Any,
    ) -> Iterable[Any]:
        require_launched_as(rank, world_size)
        if world_size > 1 and (isinstance(dataset, IterableDataset) or "batch_sampler" in options):
            raise Unsupported("Fabric shards only through a sampler", lacks="rank")
        fabric = _fabric(os.getpid(), world_size)
        if seed is not None:
            fabric.seed_everything(seed, workers=True, verbose=False)
        loader: Iterable[Any] = fabric.setup_dataloaders(
            DataLoaderBackend.make_loader(self, dataset, **options)
        )
        return loader

    def start_epoch(self, loader: Any, epoch: int) -> None:
        """Fabric counts the epochs, and tells the sampler."""

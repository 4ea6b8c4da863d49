"""A torch loader after Accelerate's `prepare`: sharded if it has an index, and else dispatched."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any, Iterable, Iterator

import accelerate

from loadercheck import Backend, DataLoaderBackend

from .. import torch
from .._launched import require_launched_as
from . import variants


class Adapter(torch.Adapter):
    needs_real_ranks = True
    restores_in_place = True
    variants = variants

    def make_loader(
        self,
        dataset: Any,
        seed: int | None = None,
        rank: int = 0,
        world_size: int = 1,
        **options: Any,
    ) -> Iterable[Any]:
        require_launched_as(rank, world_size)
        settings: dict[str, Any] = {"cpu": True}
        if find_spec("torchdata"):  # The oldest releases have no use for it.
            stateful = {"use_stateful_dataloader": True}
            chosen = self.vary("configuration", stateful, options=options, ranks=world_size)
            settings["dataloader_config"] = accelerate.DataLoaderConfiguration(**chosen)
        accelerator = accelerate.Accelerator(**settings)
        if seed is not None:
            accelerate.utils.set_seed(seed)
        loader: Iterable[Any] = accelerator.prepare(
            DataLoaderBackend.make_loader(self, dataset, **options)
        )
        return loader

    def start_epoch(self, loader: Any, epoch: int) -> None:
        Backend.start_epoch(self, loader, epoch)

    def skip(self, loader: Any, batches: int) -> Iterator[Any]:
        rest: Iterable[Any] = accelerate.skip_first_batches(loader, batches)
        return iter(rest)

"""`torch.utils.data.DataLoader`."""

from __future__ import annotations

import multiprocessing
from typing import Any, Iterable, Iterator

import torch
from torch.utils.data import DataLoader, DistributedSampler, IterableDataset, get_worker_info

from loadercheck import DataLoaderBackend, Unsupported

from .._divided import Divided
from . import variants

# Otherwise each forkserver worker of each epoch imports torch, which is most of such a cell's time.
multiprocessing.set_forkserver_preload(["torch"])


class Samples(IterableDataset):  # type: ignore[misc]
    def __init__(self, samples: Iterable[Any]) -> None:
        self.samples = samples

    def set_epoch(self, epoch: int) -> None:
        """For the frameworks that tell a dataset its epoch."""
        if hasattr(self.samples, "set_epoch"):
            self.samples.set_epoch(epoch)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.samples)


class Adapter(DataLoaderBackend):
    variants = variants
    loader_class = DataLoader
    sampler_class = DistributedSampler

    def make_loader(
        self,
        dataset: Any,
        seed: int | None = None,
        rank: int = 0,
        world_size: int = 1,
        **options: Any,
    ) -> Iterable[Any]:
        if seed is not None:
            options["generator"] = torch.Generator().manual_seed(seed)
        if world_size > 1:
            if isinstance(dataset, IterableDataset) or {"sampler", "batch_sampler"} & set(options):
                raise Unsupported(
                    "DistributedSampler shards only a dataset's indices", lacks="rank"
                )
            shuffle = options.pop("shuffle", False)
            options["sampler"] = self.sampler_class(dataset, world_size, rank, shuffle, seed or 0)
        elif options.get("shuffle"):
            order = {"shuffle": options.pop("shuffle")}
            about = {"dataset": dataset, "generator": options.get("generator")}
            options.update(self.vary("shuffle", order, **about))
        return super().make_loader(dataset, **options)

    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        return self.make_loader(self.vary("stream", Samples(samples)), **options)

    def divided_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        return self.stream(Divided(samples, get_worker_info), **options)

    def start_epoch(self, loader: Any, epoch: int) -> None:
        for sampler in (loader.sampler, loader.batch_sampler):
            super().start_epoch(sampler, epoch)

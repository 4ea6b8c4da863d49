"""SPDL's own `DataLoader`, which runs in threads, over its samplers."""

from __future__ import annotations

import random
from typing import Any, Callable, Iterable

import numpy as np
from spdl.dataloader import DataLoader
from spdl.source import DistributedDeterministicSampler, DistributedRandomSampler
from spdl.source.utils import embed_shuffle

from loadercheck import Backend, Unsupported

from . import variants


class Adapter(Backend):
    variants = variants

    def make_loader(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int | None = None,
        drop_last: bool = False,
        rank: int = 0,
        world_size: int = 1,
        collate_fn: Callable[[Any], Any] = np.stack,
        timeout: float | None = None,
        sampler: Iterable[int] | None = None,
        prefetch_factor: int | None = None,
    ) -> Iterable[Any]:
        self.require_workers()
        shard = {"rank": rank, "world_size": world_size}
        if sampler is not None:
            if world_size > 1:
                raise Unsupported("SPDL's distributed samplers take no other", lacks="rank")
            indices = sampler
        elif shuffle:
            first = random.getrandbits(31) if seed is None and world_size == 1 else seed or 0
            indices = embed_shuffle(DistributedRandomSampler(len(dataset), **shard), epoch=first)
        else:
            indices = DistributedDeterministicSampler(len(dataset), **shard)
        return self._loader(
            self.vary("indices", indices),
            preprocessor=dataset.__getitem__,
            batch_size=batch_size,
            drop_last=drop_last,
            aggregator=collate_fn,
            timeout=timeout,
            **({"buffer_size": prefetch_factor * self.workers} if prefetch_factor else {}),
            # By default, timing would pass for a shuffle, or spoil a seeded one.
            **({"output_order": "input"} if shuffle else {}),
        )

    def make_stream(
        self, samples: Iterable[Any], batch_size: int = 1, drop_last: bool = False
    ) -> Iterable[Any]:
        self.require_workers()
        return self._loader(
            samples, batch_size=batch_size, drop_last=drop_last, aggregator=np.stack
        )

    def _loader(self, source: Iterable[Any], **options: Any) -> Iterable[Any]:
        loader: Iterable[Any] = DataLoader(source, num_threads=self.workers, **options)
        return loader

    def require_workers(self) -> None:
        if not self.workers:
            raise Unsupported("SPDL always loads in a worker", lacks="zero_workers")

"""SPDL's process-backed stand-in for torch's `DataLoader`."""

from __future__ import annotations

from typing import Any, Callable, Iterable

import torch
from spdl.dataloader import get_pytorch_dataloader

from loadercheck import Backend, Unsupported


class Adapter(Backend):
    def make_loader(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int | None = None,
        drop_last: bool = False,
        collate_fn: Callable[[Any], Any] | None = None,
        timeout: float | None = None,
        sampler: Iterable[int] | None = None,
        batch_sampler: Iterable[list[int]] | None = None,
        prefetch_factor: int = 2,
    ) -> Iterable[Any]:
        if not self.workers:
            raise Unsupported("SPDL always loads in a worker", lacks="zero_workers")
        loader: Iterable[Any] = get_pytorch_dataloader(
            dataset,
            batch_size if batch_sampler is None else None,
            shuffle,
            sampler,
            batch_sampler,
            prefetch_factor=prefetch_factor,
            num_workers=self.workers,
            collate_fn=collate_fn,
            drop_last=drop_last,
            timeout=timeout,
            multiprocessing_context=self.start_method,
            generator=None if seed is None else torch.Generator().manual_seed(seed),
            in_order=shuffle,  # By default, timing would pass for a shuffle, or spoil a seeded one.
        )
        return loader

"""`paddle.io.DataLoader`."""

from __future__ import annotations

from typing import Any, Callable, Iterable, Iterator

from paddle import io

from loadercheck import Backend, Unsupported
from loadercheck.backend import require_arguments

from .._divided import Divided


class Indexed(io.Dataset):  # type: ignore[misc]
    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:
        return self.dataset[index]


class Samples(io.IterableDataset):  # type: ignore[misc]
    def __init__(self, samples: Iterable[Any]) -> None:
        self.samples = samples

    def __iter__(self) -> Iterator[Any]:
        return iter(self.samples)


class Adapter(Backend):
    def make_loader(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        rank: int = 0,
        world_size: int = 1,
        collate_fn: Callable[[Any], Any] | None = None,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        persistent_workers: bool = False,
        sampler: Iterable[int] | None = None,
        batch_sampler: Iterable[list[int]] | None = None,
        prefetch_factor: int = 2,
    ) -> Iterable[Any]:
        samples = Indexed(dataset)
        batching: dict[str, Any] = {"batch_size": batch_size, "drop_last": drop_last}
        if sampler is not None:
            batch_sampler = io.BatchSampler(sampler=sampler, **batching)
        batching["shuffle"] = shuffle
        if world_size > 1:
            if batch_sampler is not None:
                raise Unsupported("DistributedBatchSampler takes no other sampler", lacks="rank")
            shard = {"num_replicas": world_size, "rank": rank}
            batch_sampler = io.DistributedBatchSampler(samples, **batching, **shard)
        if batch_sampler is not None:
            batching = {"batch_sampler": batch_sampler}
        loader: Iterable[Any] = io.DataLoader(
            samples,
            num_workers=self.workers,
            collate_fn=collate_fn,
            timeout=timeout,
            worker_init_fn=worker_init_fn,
            persistent_workers=persistent_workers,
            prefetch_factor=prefetch_factor,
            **batching,
        )
        return loader

    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        require_arguments(io.DataLoader, options)
        loader: Iterable[Any] = io.DataLoader(Samples(samples), num_workers=self.workers, **options)
        return loader

    def divided_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        return self.stream(Divided(samples, io.get_worker_info), **options)

    def start_epoch(self, loader: Any, epoch: int) -> None:
        for sampler in (loader.batch_sampler, getattr(loader.batch_sampler, "sampler", None)):
            super().start_epoch(sampler, epoch)

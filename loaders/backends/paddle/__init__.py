"""`paddle.io.DataLoader`."""

from __future__ import annotations

from typing import Any, Callable, Iterable, Iterator

from paddle import io

from loadercheck import Backend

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
    ) -> Iterable[Any]:
        samples = Indexed(dataset)
        batching = {"batch_size": batch_size, "shuffle": shuffle, "drop_last": drop_last}
        if world_size > 1:
            shard = {"num_replicas": world_size, "rank": rank}
            batching = {"batch_sampler": io.DistributedBatchSampler(samples, **batching, **shard)}
        loader: Iterable[Any] = io.DataLoader(
            samples,
            num_workers=self.workers,
            collate_fn=collate_fn,
            timeout=timeout,
            worker_init_fn=worker_init_fn,
            persistent_workers=persistent_workers,
            **batching,
        )
        return loader

    def make_stream(
        self, samples: Iterable[Any], batch_size: int = 1, drop_last: bool = False
    ) -> Iterable[Any]:
        loader: Iterable[Any] = io.DataLoader(
            Samples(samples), batch_size=batch_size, drop_last=drop_last, num_workers=self.workers
        )
        return loader

    def divided_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        return self.stream(Divided(samples, io.get_worker_info), **options)

    def start_epoch(self, loader: Any, epoch: int) -> None:
        super().start_epoch(loader.batch_sampler, epoch)

"""Grain's datasets under `mp_prefetch`, and its `DataLoader` for shards."""

from __future__ import annotations

from typing import Any, Callable, Iterable, Iterator

import grain.python as grain  # The one namespace that every release has.

from loadercheck import Backend, Unsupported

from . import variants


class Epochs:
    """Grain has no `set_epoch`: its users repeat the data. An epoch is one stretch of that."""

    def __init__(self, pipeline: Callable[[int], Iterable[Any]]) -> None:
        self.pipeline = pipeline
        self.set_epoch(0)

    def set_epoch(self, epoch: int) -> None:
        self.current = self.pipeline(epoch)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.current)


class Adapter(Backend):
    always_seeded = True
    resumes_next_epoch = False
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
        worker_init_fn: Callable[[int], object] | None = None,
        collate_fn: Callable[[Any], Any] | None = None,
        prefetch_factor: int = 1,
    ) -> Iterable[Any]:
        first_seed = self.seed if seed is None else seed  # Grain insists on one.

        def pipeline(epoch: int) -> Any:
            if world_size > 1 and not self.is_varied:
                shard = grain.ShardOptions(rank, world_size, drop_remainder=False)
                sampler = grain.IndexSampler(
                    len(dataset), shuffle=shuffle, num_epochs=1, seed=first_seed + epoch
                )
                return self.sharded(dataset, sampler, shard, batch_size, drop_last, prefetch_factor)
            samples = self.vary("source", grain.MapDataset.source(dataset))
            if shuffle:
                start = epoch * len(samples)
                samples = samples.shuffle(first_seed).repeat()[start : start + len(samples)]
            if world_size > 1:
                samples = samples[rank::world_size]
            batching: dict[str, Any] = {"batch_size": batch_size, "drop_remainder": drop_last}
            if collate_fn is not None:
                batching["batch_fn"] = collate_fn
            return self.prefetched(dataset, samples, batching, worker_init_fn, prefetch_factor)

        if world_size > 1 and (worker_init_fn or collate_fn):
            raise Unsupported("the adapter gives grain.DataLoader no worker_init_fn or collate_fn")
        return Epochs(pipeline)

    def prefetched(
        self,
        dataset: Any,
        samples: Any,
        batching: dict[str, Any],
        worker_init_fn: Callable[[int], object] | None,
        ahead: int,
    ) -> Any:
        # Batched before the workers take their slices, so that their number changes nothing.
        batches = self.vary("batches", samples.batch(**batching).to_iter_dataset(_no_threads()))
        settings: dict[str, Any] = {}
        if worker_init_fn is not None:
            settings["worker_init_fn"] = lambda index, count: worker_init_fn(index)
        options = grain.MultiprocessingOptions(self.workers, per_worker_buffer_size=ahead)
        return batches.mp_prefetch(options, **self.vary("prefetch", settings))

    def sharded(
        self, dataset: Any, sampler: Any, shard: Any, batch_size: int, drop_last: bool, ahead: int
    ) -> Any:
        return grain.DataLoader(
            data_source=dataset,
            sampler=sampler,
            operations=[grain.Batch(batch_size, drop_remainder=drop_last)],
            worker_count=self.workers,
            worker_buffer_size=ahead,
            shard_options=shard,
            read_options=_no_threads(),
        )

    def save(self, loader: Any, batches: Any) -> Any:
        return batches.get_state()

    def restore(self, loader: Any, state: Any) -> Iterator[Any]:
        batches = iter(loader)
        batches.set_state(state)
        return batches  # type: ignore[no-any-return]


def _no_threads() -> Any:
    """What Grain advises for data in memory. Its reading threads are grain_threads' to test."""
    return grain.ReadOptions(num_threads=0, prefetch_buffer_size=0)

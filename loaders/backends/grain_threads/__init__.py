"""Grain's reading threads, under its `ThreadPrefetchIterDataset`."""

from __future__ import annotations

from typing import Any, Callable, Iterable

import grain

from .. import grain as processes
from . import variants


class Adapter(processes.Adapter):
    variants = variants

    def make_loader(  # type: ignore[override]
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int | None = None,
        drop_last: bool = False,
        collate_fn: Callable[[Any], Any] | None = None,
        prefetch_factor: int = 1,
    ) -> Iterable[Any]:
        options: dict[str, Any] = {"collate_fn": collate_fn, "prefetch_factor": prefetch_factor}
        return super().make_loader(dataset, batch_size, shuffle, seed, drop_last, **options)

    def prefetched(
        self,
        dataset: Any,
        samples: Any,
        batching: dict[str, Any],
        worker_init_fn: Callable[[int], object] | None,
        ahead: int,
    ) -> Any:
        stream = samples.to_iter_dataset(grain.ReadOptions(self.workers))
        stream = self.vary("stream", stream, dataset=dataset)
        batches = self.vary("batches", stream.batch(**batching), samples=stream, batching=batching)
        return grain.experimental.ThreadPrefetchIterDataset(
            batches, prefetch_buffer_size=ahead * self.workers
        )

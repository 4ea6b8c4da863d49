"""Grain's reading threads, under its `ThreadPrefetchIterDataset`."""

from __future__ import annotations

from typing import Any, Callable, Iterable

import grain

from .. import grain as processes


class Adapter(processes.Adapter):
    def make_loader(  # type: ignore[override]
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int | None = None,
        drop_last: bool = False,
    ) -> Iterable[Any]:
        return super().make_loader(dataset, batch_size, shuffle, seed, drop_last)

    def prefetched(
        self,
        samples: Any,
        batch_size: int,
        drop_last: bool,
        worker_init_fn: Callable[[int], object] | None,
    ) -> Any:
        # The default buffer of 500 samples is sized for 16 threads.
        reading = grain.ReadOptions(self.workers, prefetch_buffer_size=32 * self.workers)
        batches = samples.to_iter_dataset(reading).batch(batch_size, drop_remainder=drop_last)
        return grain.experimental.ThreadPrefetchIterDataset(
            batches, prefetch_buffer_size=self.workers
        )

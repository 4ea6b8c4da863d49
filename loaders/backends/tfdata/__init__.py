"""`tf.data`, with samples made by `numpy_function` in a parallel `map`."""

from __future__ import annotations

from typing import Any, Iterable

import tensorflow as tf

from loadercheck import Backend


class Adapter(Backend):
    def make_loader(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int | None = None,
        drop_last: bool = False,
        rank: int = 0,
        world_size: int = 1,
        prefetch_factor: int = 1,
    ) -> Iterable[Any]:
        indices = tf.data.Dataset.range(len(dataset)).shard(world_size, rank)
        if shuffle:
            indices = indices.shuffle(len(dataset), seed)
        samples = indices.map(
            lambda index: tf.numpy_function(lambda i: dataset[int(i)], [index], tf.float64),
            num_parallel_calls=self.workers or None,
        )
        return self._batched(samples, batch_size, drop_last, prefetch_factor)

    def make_stream(
        self,
        samples: Iterable[Any],
        batch_size: int = 1,
        drop_last: bool = False,
        prefetch_factor: int = 1,
    ) -> Iterable[Any]:
        vector = tf.TensorSpec([None], tf.float64)
        source = tf.data.Dataset.from_generator(lambda: iter(samples), output_signature=vector)
        return self._batched(source, batch_size, drop_last, prefetch_factor)

    def _batched(self, samples: Any, size: int, drop_last: bool, ahead: int) -> Iterable[Any]:
        batches = samples.batch(size, drop_remainder=drop_last)
        loader: Iterable[Any] = batches.prefetch(ahead * self.workers) if self.workers else batches
        return loader

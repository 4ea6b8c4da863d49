"""`tf.data`, with samples made by `numpy_function` in a parallel `map`."""

from __future__ import annotations

from typing import Any, Iterable, Iterator, Sequence

import tensorflow as tf

from loadercheck import Backend
from loadercheck.fixtures.sync import scratch

from . import variants


class Adapter(Backend):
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
        prefetch_factor: int = 1,
    ) -> Iterable[Any]:
        indices = self._indices(dataset, shuffle, seed, rank, world_size)
        return self._batched(
            self._samples(dataset, indices), batch_size, drop_last, prefetch_factor
        )

    def make_mix(
        self,
        sources: Sequence[Any],
        batch_size: int = 1,
        weights: Sequence[float] | None = None,
        shuffle: bool = False,
        seed: int | None = None,
    ) -> Iterable[Any]:
        each = [self._samples(source, self._indices(source, shuffle, seed)) for source in sources]
        shares = weights and [weight / sum(weights) for weight in weights]
        mixed = tf.data.Dataset.sample_from_datasets(each, shares, seed)
        return self._batched(mixed, batch_size, False, 1)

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

    def save(self, loader: Any, batches: Iterator[Any]) -> Any:
        return tf.train.Checkpoint(iterator=batches).write(str(scratch() / "state"))

    def restore(self, loader: Any, state: Any) -> Iterator[Any]:
        batches: Iterator[Any] = iter(loader)
        tf.train.Checkpoint(iterator=batches).read(state).assert_consumed()
        return batches

    def _indices(
        self, dataset: Any, shuffle: bool, seed: int | None, rank: int = 0, world_size: int = 1
    ) -> Any:
        indices = self.vary("indices", tf.data.Dataset.range(len(dataset)), length=len(dataset))
        indices = indices.shard(world_size, rank)
        return indices.shuffle(len(dataset), seed) if shuffle else indices

    def _samples(self, dataset: Any, indices: Any) -> Any:
        def read(index: Any) -> Any:
            return dataset[int(index)]

        # A checkpoint is refused for a function that is marked as having a state.
        return indices.map(
            lambda index: tf.numpy_function(read, [index], tf.float64, stateful=False),
            num_parallel_calls=self.workers or None,
        )

    def _batched(self, samples: Any, size: int, drop_last: bool, ahead: int) -> Iterable[Any]:
        batches = samples.batch(size, drop_remainder=drop_last)
        batches = self.vary("batches", batches, samples=samples, size=size, drop_last=drop_last)
        loader: Iterable[Any] = batches.prefetch(ahead * self.workers) if self.workers else batches
        return loader

"""The operators of `MapDataset`, the ways to divide a dataset among processes, and `DataLoader`.

Left out: ArrayRecord, TFRecord and Parquet files, Orbax checkpoints, `device_put`, profiling and
autotuning. `grain_threads` has the operators of `IterDataset`, where they cost no process.
"""

from __future__ import annotations

from typing import Any, Callable, Iterable

import grain.python as grain  # The one namespace that every release has.

from loadercheck import variant

Dataset = Any
Make = Callable[..., Iterable[Any]]
# DataLoader's workers each batch their own share, so each drops a batch of its own.
WHOLE_LOADER = {"ranks": 1, "drop_last": False}


def same(sample: Any) -> Any:
    return sample


def ignore_index(index: int, sample: Any) -> Any:
    return sample


def ignore_generator(sample: Any, generator: Any) -> Any:
    generator.random()
    return sample


def first(pair: Any) -> Any:
    return pair[0]


@variant("source")
def maps(samples: Dataset) -> Dataset:
    return samples.seed(0).map(same).map_with_index(ignore_index).random_map(ignore_generator)


@variant("source", model="twice")
def repeat_twice(samples: Dataset) -> Dataset:
    return samples.repeat(2)


@variant("source")
def slice_then_concatenate(samples: Dataset) -> Dataset:
    return grain.MapDataset.concatenate([samples[:1], samples[1:]])


@variant("source", model="each_twice")
def mix(samples: Dataset) -> Dataset:
    return grain.MapDataset.mix([samples, samples], weights=[0.5, 0.5])


@variant("source")
def zip_with_range(samples: Dataset) -> Dataset:
    pairs = grain.experimental.ZipMapDataset([samples, grain.MapDataset.range(len(samples))])
    return pairs.map(first)


@variant("prefetch", settings={"order": "plain"}, alone=True)
def sequential_slice(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "sequential_slice": True}


@variant("batches", model="twice", settings={"drop_last": False}, alone=True, reorders=True)
def interleave(batches: Dataset) -> Dataset:
    return grain.experimental.InterleaveIterDataset([batches, batches], cycle_length=2)


# Each worker takes a slice of both sides.
@variant("batches", model="twice", settings={"drop_last": False}, alone=True, reorders=True)
def mix_batches(batches: Dataset) -> Dataset:
    return grain.IterDataset.mix([batches, batches])


class Same(grain.MapTransform):  # type: ignore[misc]
    def map(self, sample: Any) -> Any:
        return sample


class IsEven(grain.FilterTransform):  # type: ignore[misc]
    def filter(self, sample: Any) -> bool:
        return int(sample[0]) % 2 == 0


@variant("make_loader", model="even", settings={**WHOLE_LOADER, "order": "plain"}, alone=True)
def load(make: Make, backend: Any) -> Make:
    def make_loader(dataset: Any, batch_size: int, seed: int | None = None) -> Any:
        return grain.load(
            dataset,
            num_epochs=1,
            transformations=[Same(), IsEven()],
            batch_size=batch_size,
            worker_count=backend.workers,
        )

    return make_loader


class Draw(grain.RandomMapTransform):  # type: ignore[misc]
    def random_map(self, sample: Any, generator: Any) -> Any:
        return ignore_generator(sample, generator)


class Once(grain.experimental.FlatMapTransform):  # type: ignore[misc]
    max_fan_out = 1

    def flat_map(self, sample: Any) -> list[Any]:
        return [sample]


@variant("make_loader", settings={**WHOLE_LOADER, "order": "plain"}, alone=True)
def sequential_sampler(make: Make, backend: Any) -> Make:
    def make_loader(dataset: Any, batch_size: int) -> Any:
        return grain.DataLoader(
            data_source=dataset,
            sampler=grain.SequentialSampler(len(dataset), seed=0),
            operations=[Draw(), Once(), grain.Batch(batch_size)],
            worker_count=backend.workers,
        )

    return make_loader

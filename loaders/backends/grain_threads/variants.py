"""The operators of `IterDataset`, and the ways to prefetch in threads.

Left out: files, and `ElasticIterator`.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import grain
from grain import experimental

from loadercheck import variant

from ..grain.variants import Draw, Once, Same, first, ignore_generator, ignore_index, same

Dataset = Any
IN_ORDER = {"order": "plain"}


def is_even(sample: Any) -> bool:
    return int(sample[0]) % 2 == 0


class Twice(experimental.FlatMapTransform):  # type: ignore[misc]
    max_fan_out = 3

    def flat_map(self, sample: Any) -> list[Any]:
        return [sample, sample]


class Unpack(experimental.FlatMapTransform):  # type: ignore[misc]
    def flat_map(self, packed: dict[str, Any]) -> list[Any]:
        segments = packed["values_segment_ids"]
        return [packed["values"][segments == number] for number in range(1, segments.max() + 1)]


def as_feature(sample: Any) -> dict[str, Any]:
    return {"values": sample}


@variant("source", model="even", settings=IN_ORDER)
def filter_by_index(samples: Dataset) -> Dataset:
    return samples.filter(is_even)


@variant("source", model="each_twice", settings=IN_ORDER)
def flat_map_by_index(samples: Dataset) -> Dataset:
    return experimental.FlatMapMapDataset(samples, Twice())


@variant("source", reorders=True)
def shuffle_in_windows_by_index(samples: Dataset) -> Dataset:
    return experimental.WindowShuffleMapDataset(samples, window_size=4, seed=0)


@variant("stream")
def maps(samples: Dataset) -> Dataset:
    return samples.seed(0).map(same).map_with_index(ignore_index).random_map(ignore_generator)


@variant("stream", model="even")
def filter_samples(samples: Dataset) -> Dataset:
    return samples.filter(is_even)


@variant("stream", model="each_twice", without=["fresh_draws"])
def flat_map(samples: Dataset) -> Dataset:
    return experimental.FlatMapIterDataset(samples, Twice())


@variant("stream", model="first_20", settings=IN_ORDER)
def limit(samples: Dataset) -> Dataset:
    return experimental.LimitIterDataset(samples, 20)


@variant("stream", model="twice")
def repeat_twice(samples: Dataset) -> Dataset:
    return experimental.RepeatIterDataset(samples, 2)


@variant("stream", without=["fresh_draws"])
def cache(samples: Dataset) -> Dataset:
    return experimental.CacheIterDataset(samples)


@variant("stream", reorders=True)
def shuffle_in_windows(samples: Dataset) -> Dataset:
    return experimental.WindowShuffleIterDataset(samples, window_size=7, seed=0)


@variant("stream", without=["workers_read"])  # Each side has threads of its own.
def zip_with_itself(samples: Dataset) -> Dataset:
    return experimental.ZipIterDataset([samples, samples]).map(first)


@variant("stream", model="each_twice", without=["workers_read"])
def mix(samples: Dataset) -> Dataset:
    return grain.IterDataset.mix([samples, samples])


@variant("stream", model="each_twice", without=["workers_read"], holds_resources=True)
def interleave(samples: Dataset) -> Dataset:
    return experimental.InterleaveIterDataset([samples, samples], cycle_length=2)


@variant("stream", alone=True, holds_resources=True)
def multithread_prefetch(samples: Dataset) -> Dataset:
    return experimental.multithread_prefetch(samples, num_threads=2, buffer_size=2)


@variant("stream", reorders=True)
def pack_first_fit(samples: Dataset, dataset: Any) -> Dataset:
    settings = {"length_struct": {"values": 3 * dataset.width + 1}, "num_packing_bins": 2}
    packed = experimental.FirstFitPackIterDataset(samples.map(as_feature), **settings)
    return experimental.FlatMapIterDataset(packed, Unpack())


@variant("stream", reorders=True)
def pack_best_fit(samples: Dataset, dataset: Any) -> Dataset:
    settings = {"length_struct": {"values": 3 * dataset.width + 1}, "num_packing_bins": 2}
    packed = experimental.BestFitPackIterDataset(samples.map(as_feature), **settings)
    return experimental.FlatMapIterDataset(packed, Unpack())


@variant("stream")
def concatenate_then_split(samples: Dataset, dataset: Any) -> Dataset:
    lengths = {"values": 3 * dataset.width}
    packed = experimental.ConcatThenSplitIterDataset(samples.map(as_feature), length_struct=lengths)
    return experimental.FlatMapIterDataset(packed, Unpack())


@variant("batches", alone=True)
def rebatch(batches: Dataset, samples: Dataset, batching: dict[str, Any]) -> Dataset:
    return experimental.RebatchIterDataset(samples.batch(3), **batching)


class Tokens(experimental.FlatMapTransform):  # type: ignore[misc]
    def flat_map(self, packed: dict[str, Any]) -> list[Any]:
        return list(packed["values"][packed["values_segment_ids"] > 0])


@variant("stream")
def pack_across_samples(samples: Dataset, dataset: Any) -> Dataset:
    lengths = {"values": 2 * dataset.width + 2}
    packed = experimental.ConcatThenSplitIterDataset(samples.map(as_feature), length_struct=lengths)
    return experimental.FlatMapIterDataset(packed, Tokens()).batch(dataset.width)


@variant("stream")
def apply_transformations(samples: Dataset) -> Dataset:
    return samples.seed(0).apply([Same(), Draw(), Once()])


@variant("source", settings=IN_ORDER)
def apply_transformations_by_index(samples: Dataset) -> Dataset:
    return samples.seed(0).apply([Same(), Draw(), Once()])


def without_padding(batch: Any) -> Any:
    return batch[batch[:, 0] >= 0]


@variant("batches", alone=True)
def pad_last_batch(batches: Dataset, samples: Dataset, batching: dict[str, Any]) -> Dataset:
    pad = partial(experimental.batch_and_pad, batch_size=batching["batch_size"], pad_value=-1)
    return samples.batch(**batching, batch_fn=pad).map(without_padding)


# Only the second pass reads from the cache.
@variant("stream", model="twice", without=["fresh_draws"])
def cache_then_repeat(samples: Dataset) -> Dataset:
    return experimental.RepeatIterDataset(experimental.CacheIterDataset(samples), 2)


@variant("source", model="every_second")
def reindex(samples: Dataset) -> Dataset:
    return samples.slice(list(range(0, len(samples), 2)))


class TakesTurns(grain.transforms.DatasetSelectionMap):  # type: ignore[misc]
    def __init__(self, length: int) -> None:
        self.length = length

    def __len__(self) -> int:
        return 2 * self.length

    def __getitem__(self, index: int) -> tuple[int, int]:
        return index % 2, index // 2


@variant("source", model="each_twice")
def select_from_datasets(samples: Dataset) -> Dataset:
    return grain.MapDataset.select_from_datasets([samples, samples], TakesTurns(len(samples)))

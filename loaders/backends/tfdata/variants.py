"""The sources and operators of `tf.data.Dataset`. An element is a sample's index.

Left out: the tf.data service, snapshots, distribution strategies, and remote files.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import tensorflow as tf

from loadercheck import variant
from loadercheck.fixtures.stored import stored

Dataset = Any


def write_records(folder: Path, parts: list[range]) -> None:
    for number, part in enumerate(parts):
        with tf.io.TFRecordWriter(str(folder / f"{number}.tfrecord")) as writer:
            for index in part:
                writer.write(str(index).encode())


def parse(record: Any) -> Any:
    return tf.strings.to_number(record, tf.int64)


def is_even(index: Any) -> Any:
    return index % 2 == 0


def first(index: Any, other: Any) -> Any:
    return index


@variant("indices", reorders=True)
def record_files(indices: Dataset, length: int) -> Dataset:
    files = sorted(map(str, stored(write_records, length, 3).iterdir()))
    return tf.data.TFRecordDataset(files, num_parallel_reads=2).map(parse)


@variant("indices", model="after_3")
def skip(indices: Dataset) -> Dataset:
    return indices.skip(3)


@variant("indices", model="first_20")
def take(indices: Dataset) -> Dataset:
    return indices.take(20)


@variant("indices", model="even")
def filter_indices(indices: Dataset) -> Dataset:
    return indices.filter(is_even)


@variant("indices", model="twice")
def cache_then_repeat(indices: Dataset) -> Dataset:
    return indices.cache().repeat(2)


@variant("indices", model="twice")
def concatenate(indices: Dataset) -> Dataset:
    return indices.concatenate(indices)


@variant("indices")
def zip_with_itself(indices: Dataset) -> Dataset:
    return tf.data.Dataset.zip(indices, indices).map(first)


@variant("indices", reorders=True)
def batch_then_interleave(indices: Dataset) -> Dataset:
    return indices.batch(5).interleave(tf.data.Dataset.from_tensor_slices, 3, num_parallel_calls=2)


@variant("batches")
def rebatch(batches: Dataset, samples: Dataset, size: int, drop_last: bool) -> Dataset:
    return samples.batch(3).unbatch().batch(size, drop_last, num_parallel_calls=2)

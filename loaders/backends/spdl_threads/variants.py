"""SPDL's sources and subprocesses, and pipelines that are built by hand.

Left out: subinterpreters, which need Python 3.14; caches, which repeat batches on purpose; media.
"""

from __future__ import annotations

from functools import partial
from typing import Any, Callable, Iterable, Iterator

import numpy as np
import spdl.pipeline
import spdl.source.utils

from loadercheck import variant

Indices = Iterable[int]
Make = Callable[..., Iterable[Any]]


def same(value: Any) -> Any:
    return value


@variant("indices", holds_resources=True)
def indices_in_subprocess(indices: Indices) -> Any:
    return spdl.pipeline.iterate_in_subprocess(partial(same, indices), timeout=20)


@variant("indices", model="each_twice")
def merge_with_itself(indices: Indices) -> Any:
    return spdl.source.utils.MergeIterator([indices, indices])


@variant("indices", model="twice", without=["seeded_order"], reorders=True)
def merge_by_weight(indices: Indices) -> Any:
    return spdl.source.utils.MergeIterator([indices, indices], weights=[3, 1])


def steps(dataset: Any, batch_size: int, workers: int) -> Any:
    builder = spdl.pipeline.PipelineBuilder().add_source(range(len(dataset)))
    builder = builder.aggregate(3).disaggregate()
    builder = builder.pipe(dataset.__getitem__, concurrency=workers, output_order="input")
    return builder.aggregate(batch_size).pipe(np.stack).add_sink(2)


class EachEpoch:
    """A pipeline runs once, so its users build one for each epoch."""

    def __init__(self, builder: Any, workers: int) -> None:
        self.builder, self.workers = builder, workers

    def __iter__(self) -> Iterator[Any]:
        pipeline = self.builder.build(num_threads=self.workers)
        with pipeline.auto_stop():
            yield from pipeline.get_iterator(timeout=20)


@variant("make_loader", holds_resources=True, alone=True)
def pipeline_builder(make: Make, backend: Any) -> Make:
    backend.require_workers()

    def make_loader(dataset: Any, batch_size: int) -> Iterable[Any]:
        return EachEpoch(steps(dataset, batch_size, backend.workers), backend.workers)

    return make_loader


@variant("make_loader", holds_resources=True, alone=True)
def pipeline_in_subprocess(make: Make, backend: Any) -> Make:
    backend.require_workers()

    def make_loader(dataset: Any, batch_size: int) -> Any:
        config = steps(dataset, batch_size, backend.workers).get_config()
        return spdl.pipeline.run_pipeline_in_subprocess(config, num_threads=backend.workers)

    return make_loader

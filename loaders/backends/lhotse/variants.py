"""Lhotse's samplers, and the lazy operators of `CutSet`. A cut's id is its sample's index.

Left out: audio and features, Shar and WebDataset files, `IterableDatasetWrapper`, the samplers
and mixers that never end, and the reports on padding.
"""

from __future__ import annotations

import random
from typing import Any

from lhotse import CutSet
from lhotse.dataset import sampling
from lhotse.dataset.sampling.dynamic_bucketing import FixedBucketBatchSizeConstraint
from lhotse.lazy import LazyIteratorChain, LazySlicer

from loadercheck import variant

Cuts = Any
Sampler = Any
Settings = Any  # max_cuts, shuffle, drop_last and seed.
# Each bucket or part has a last batch of its own to drop, and to divide among the ranks.
IN_PARTS = {"drop_last": False, "ranks": 1}


def same(value: Any) -> Any:
    return value


def is_even(cut: Any) -> bool:
    return int(cut.id.partition("_")[0]) % 2 == 0


def again(cut_id: str) -> str:
    return f"{cut_id}_again"


def is_odd(cut: Any) -> bool:
    return not is_even(cut)


@variant("cuts")
def in_memory(cuts: Cuts) -> Cuts:
    return cuts.to_eager()


@variant("cuts", model="even")
def filter_then_map(cuts: Cuts) -> Cuts:
    return cuts.filter(is_even).map(same)


@variant("cuts", model="twice")
def repeat_twice(cuts: Cuts) -> Cuts:
    return cuts.repeat(2)


@variant("cuts", reorders=True)
def chain(cuts: Cuts) -> Cuts:
    return cuts.filter(is_even) + cuts.filter(is_odd)


@variant("cuts", model="every_second", alone=True)
def slice_lazily(cuts: Cuts) -> Cuts:
    return CutSet(LazySlicer(cuts.data, k=0, n=2))


@variant("cuts", reorders=True)
def mux(cuts: Cuts) -> Cuts:
    return CutSet.mux(cuts.filter(is_even), cuts.filter(is_odd), weights=[0.7, 0.3], seed=0)


# Its generator goes on from pass to pass, and is in no state.
@variant("cuts", without=["resumes"], reorders=True)
def shuffle_lazily(cuts: Cuts) -> Cuts:
    return cuts.shuffle(random.Random(0), buffer_size=8)


@variant("sampler", model="even")
def filter_in_sampler(sampler: Sampler) -> Sampler:
    sampler.filter(is_even)
    sampler.filter(is_even)  # A second filter is joined to the first.
    return sampler.map(same)


@variant("sampler", alone=True)
def simple(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    return sampling.SimpleCutSampler(cuts.to_eager(), **settings)


@variant("sampler", alone=True)
def simple_and_lazy(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    return sampling.SimpleCutSampler(cuts, **settings)


@variant("sampler", settings={"drop_last": False}, alone=True, reorders=True)
def by_duration(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    return sampling.DynamicCutSampler(cuts, max_duration=8, quadratic_duration=30, **settings)


@variant("sampler", alone=True)
def pairs(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    return sampling.CutPairsSampler(cuts.to_eager(), cuts.to_eager(), **settings)


@variant("sampler", alone=True)
def dynamic_pairs(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    return sampling.DynamicCutSampler(cuts, cuts, **settings)


@variant("sampler", settings=IN_PARTS, alone=True, reorders=True)
def buckets(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    return sampling.BucketingSampler(cuts.to_eager(), num_buckets=2, **settings)


@variant("sampler", settings={"drop_last": False}, alone=True, reorders=True)
def dynamic_buckets(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    return sampling.DynamicBucketingSampler(cuts, num_buckets=2, buffer_size=16, **settings)


@variant("sampler", settings=IN_PARTS, alone=True, reorders=True)
def round_robin(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    parts = [cuts.filter(is_even).to_eager(), cuts.filter(is_odd).to_eager()]
    samplers = [sampling.SimpleCutSampler(part, **settings) for part in parts]
    return sampling.RoundRobinSampler(*samplers, randomize=settings["shuffle"])


@variant("sampler", settings={"ranks": 1}, alone=True)
def zipped(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    samplers = [sampling.SimpleCutSampler(cuts.to_eager(), **settings) for _ in range(2)]
    return sampling.ZipSampler(*samplers, merge_batches=False)


# The library says that it cannot be resumed.
@variant("sampler", settings={"drop_last": False}, without=["resumes"], alone=True, reorders=True)
def fixed_buckets(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    size = settings.pop("max_cuts")
    constraint = FixedBucketBatchSizeConstraint([2, 4], batch_sizes=[size, size])
    return sampling.DynamicBucketingSampler(
        cuts, constraint=constraint, duration_bins=[2, 4], **settings
    )


# A thread fills the buckets, so the order is a matter of timing.
@variant(
    "sampler", settings=IN_PARTS, without=["resumes", "seeded_order"], alone=True, reorders=True
)
def concurrent_buckets(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    return sampling.DynamicBucketingSampler(cuts, num_buckets=2, concurrent=True, **settings)


# It draws from NumPy's global generator, and so has no seed of its own.
@variant("sampler", settings={"ranks": 1, "order": "shuffle", "seeded": False}, alone=True)
def weighted(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    cuts = cuts.to_eager()
    # It must leave some cut out, so it gets one more that has almost no weight.
    more = (cuts + cuts.subset(first=1).modify_ids(again)).to_eager()
    return sampling.WeightedSimpleCutSampler(
        more, [1.0] * len(cuts) + [1e-300], len(cuts), **settings
    )


@variant(
    "sampler", model="twice", settings={**IN_PARTS, "batch_size": (4, 2)}, alone=True, reorders=True
)
def zipped_and_merged(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    half = {**settings, "max_cuts": settings["max_cuts"] // 2}
    parts = [cuts.to_eager(), cuts.to_eager().modify_ids(again).to_eager()]
    return sampling.ZipSampler(*(sampling.SimpleCutSampler(part, **half) for part in parts))


# It counts its own passes, and that count is in no state.
@variant("cuts", without=["resumes"], reorders=True)
def chain_in_random_order(cuts: Cuts) -> Cuts:
    parts = [cuts.filter(is_even).data, cuts.filter(is_odd).data]
    return CutSet(LazyIteratorChain(*parts, shuffle_iters=True, seed=0))


@variant("sampler", settings=IN_PARTS, alone=True, reorders=True)
def unsynchronized_buckets(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    return sampling.DynamicBucketingSampler(
        cuts, num_buckets=2, max_duration=8, sync_buckets=False, **settings
    )


@variant("sampler", settings=IN_PARTS, alone=True, reorders=True)
def three_buckets(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    count = min(3, len(cuts.to_eager()))
    return sampling.BucketingSampler(cuts.to_eager(), num_buckets=count, **settings)


@variant("sampler", model="even", alone=True)
def filter_pairs(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    sampler = sampling.CutPairsSampler(cuts.to_eager(), cuts.to_eager(), **settings)
    sampler.filter(is_even)
    return sampler


@variant("sampler", model="even", settings=IN_PARTS, alone=True, reorders=True)
def filter_buckets(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    sampler = buckets.function(sampler, cuts, settings)
    sampler.filter(is_even)
    return sampler


@variant("sampler", model="even", settings={"ranks": 1}, alone=True)
def filter_zipped(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    sampler = zipped.function(sampler, cuts, settings)
    sampler.filter(is_even)
    return sampler


@variant("sampler", settings=IN_PARTS, alone=True, reorders=True)
def simple_by_duration(sampler: Sampler, cuts: Cuts, settings: Settings) -> Sampler:
    return sampling.SimpleCutSampler(cuts.to_eager(), max_duration=8, **settings)

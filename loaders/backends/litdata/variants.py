"""The options of `StreamingDataset`, and the datasets that wrap it.

Left out: remote storage, encryption, compression, tokens, Parquet, windows of time series, lookup
by key, VizTracer, and resuming on another number of ranks. Also iceoryx2, which keeps files outside
TMPDIR, and takes a worker that needs 3 s to exit for a crash.
"""

from __future__ import annotations

import os
from typing import Any

import litdata

from loadercheck import variant
from loadercheck.fixtures.caches import limited_cache
from loadercheck.fixtures.scenarios import Step
from loadercheck.fixtures.stored import stored
from loadercheck.fixtures.sync import scratch

from .._checkpoints import state_before_first_epoch  # noqa: F401
from . import chunks
from .mixes import (  # noqa: F401
    KEEP_ALL,
    Another,
    combined,
    combined_and_pickled,
    combined_by_milestones,
    combined_by_schedule,
    combined_by_tokens,
    combined_in_lanes,
    combined_in_whole_batches,
    combined_with_cooldown,
    combined_with_repeats,
    first,
    live_weights,
    parallel,
    parallel_with_length,
    weight_scheduler,
)


# Alone, since two datasets in one cache folder would evict each other's chunks.
@variant("settings", settings={"new_process": False}, holds_resources=True, alone=True)
def small_cache(settings: dict[str, Any]) -> dict[str, Any]:
    # With this prefix a local folder counts as remote, so its chunks are copied to the cache.
    remote = f"local:{settings['input_dir']}"
    cache = str(limited_cache(100, "*.bin"))
    return {**settings, "input_dir": remote, "cache_dir": cache, "max_cache_size": 100}


@variant("settings", settings={"order": "shuffle"})
def shuffle_in_windows(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "item_shuffle_window": 4}


@variant("settings", settings={"ranks": (2, 3, 4)}, without=["equal_steps"])
def keep_last(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "drop_last": False}


@variant("samples", alone=True)
def split(samples: Any) -> Any:
    return litdata.train_test_split(samples, [1.0], shuffle=False)[0]


@variant("settings")
def decode_one_by_one(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "batch_decode": 0, "item_shuffle_window": "full"}


@variant("settings", settings={"ranks": (2, 3, 4)})
def canonical_nodes(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "num_canonical_nodes": 2}


@variant("loader_settings", holds_resources=True, alone=True)
def threads(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "backend": "thread", "timeout": 120 if settings["num_workers"] else 0}


@variant("loader_settings")
def coalesce_shared_memory(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "shm_coalesce": True, "shm_coalesce_threshold_bytes": 0}


@variant("settings", settings={"order": "shuffle"}, alone=True)
def as_on_a_network_disk(settings: dict[str, Any]) -> dict[str, Any]:
    os.environ["LITDATA_POSIX_FAST"] = "1"  # Each rank is a new process.
    return settings


@variant("settings", settings={"order": "shuffle", "ranks": (2, 4)}, alone=True)
def two_nodes(settings: dict[str, Any]) -> dict[str, Any]:
    os.environ["NNODES"] = "2"
    return settings


@variant("settings", alone=True)
def without_mmap(settings: dict[str, Any]) -> dict[str, Any]:
    os.environ["LITDATA_POSIX_FAST"] = "0"
    return {**settings, "force_override_state_dict": True}


@variant("samples", model="after_3", settings={"order": "plain"}, alone=True)
def subset(samples: Any) -> Any:
    return samples.subset(slice(3, None))


@variant("samples", alone=True)
def transform(samples: Any) -> Any:
    return litdata.StreamingDataset(samples.input_dir, seed=samples.seed, transform=samples.lookup)


# The threads read whole batches at once, from a dataset that is no subclass.
@variant("samples", includes=[threads], alone=True)
def transform_in_threads(samples: Any) -> Any:
    steps = [int, samples.lookup]
    return litdata.StreamingDataset(samples.input_dir, seed=samples.seed, transform=steps)


@variant("loader_settings", alone=True)
def profiled(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "profile_cprofile": True, "profile_dir": str(scratch())}


# Workers share out the room only in a cache of at least 10 MiB, which the data must overflow.
# After an epoch that is left early it may hang, as the prefetch races: see docs/discoveries.md.
WHOLE_EPOCHS = {"length": (48, 60, 96), "steps": ((Step(), Step()), (Step(),))}


@variant("settings", settings=WHOLE_EPOCHS, alone=True)
def large_cache(settings: dict[str, Any], length: int) -> dict[str, Any]:
    remote, limit = f"local:{stored(chunks.write_padded, length, 12)}", 10 << 20
    cache = {"cache_dir": str(limited_cache(limit, "*.bin")), "max_cache_size": limit}
    return {**settings, **cache, "input_dir": remote, "transform": first}


@variant("settings", alone=True)
def with_timing(settings: dict[str, Any]) -> dict[str, Any]:
    os.environ["LITDATA_TIMING"] = "1"  # The loader then counts its batches in another loop.
    return settings


@variant("samples", includes=[without_mmap, threads], alone=True)
def threads_without_mmap(samples: Any) -> Any:
    return litdata.StreamingDataset(samples.input_dir, seed=samples.seed, transform=samples.lookup)


@variant(
    "samples", model="thrice", settings=KEEP_ALL, includes=[threads], alone=True, reorders=True
)
def combined_in_threads(samples: Any, another: Another) -> Any:
    return litdata.CombinedStreamingDataset([samples, another(), another()], max_cache_size="1GB")

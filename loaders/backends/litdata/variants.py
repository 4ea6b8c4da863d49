"""The options of `StreamingDataset`, and the datasets that wrap it.

Left out: remote storage, encryption, compression, tokens, Parquet, iceoryx2, profiling, and
resuming on another number of ranks or workers.
"""

from __future__ import annotations

from typing import Any, Callable

import litdata

from loadercheck import variant
from loadercheck.fixtures.caches import limited_cache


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


# With drop_last each dataset drops a batch of its own, which is not what the model says.
@variant("samples", model="twice", settings={"drop_last": False})
def combined(samples: Any, another: Callable[[], Any]) -> Any:
    return litdata.CombinedStreamingDataset([samples, another()])


def first(pair: Any) -> Any:
    return pair[0]


@variant("samples")
def parallel(samples: Any, another: Callable[[], Any]) -> Any:
    return litdata.ParallelStreamingDataset([samples, another()], transform=first)


@variant("samples", alone=True)
def split(samples: Any) -> Any:
    return litdata.train_test_split(samples, [1.0], shuffle=False)[0]


@variant("samples", model="twice", settings={"drop_last": False}, alone=True)
def combined_in_whole_batches(samples: Any, another: Callable[[], Any]) -> Any:
    sources = {"a": samples, "b": another()}
    return litdata.CombinedStreamingDataset(
        sources, batching_method="per_stream", rng_mode="counter"
    )


@variant("samples", model="twice", settings={"drop_last": False}, alone=True)
def combined_by_schedule(samples: Any, another: Callable[[], Any]) -> Any:
    schedule = litdata.WeightSchedule.linear([(0, [0.7, 0.3]), (10, [0.3, 0.7])])
    return litdata.CombinedStreamingDataset(
        [samples, another()], weight_schedule=schedule, exhaustion_policy="redistribute"
    )


@variant("settings")
def decode_one_by_one(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "batch_decode": 0, "item_shuffle_window": "full"}


@variant("settings", settings={"ranks": (2, 3, 4)})
def canonical_nodes(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "num_canonical_nodes": 2}


@variant("loader_settings", holds_resources=True, alone=True)
def threads(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "backend": "thread"}


@variant("loader_settings")
def coalesce_shared_memory(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "shm_coalesce": True, "shm_coalesce_threshold_bytes": 0}

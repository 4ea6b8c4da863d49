"""The options of `StreamingDataset`, and the datasets that wrap it.

Left out: remote storage, encryption, compression, tokens, Parquet, and shared-memory transports.
"""

from __future__ import annotations

from typing import Any, Callable

import litdata

from loadercheck import variant
from loadercheck.fixtures.caches import limited_cache


@variant("settings", settings={"new_process": False}, holds_resources=True)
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

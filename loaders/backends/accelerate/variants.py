"""The settings of `DataLoaderConfiguration`, and the other ways to prepare a loader.

Left out: device meshes, XLA, DeepSpeed, Megatron, and `non_blocking`, which need accelerators.
"""

from __future__ import annotations

from typing import Any

import accelerate

from loadercheck import variant

RANKS = {"ranks": (2, 3, 4)}


@variant("configuration", without=["resumes"])
def not_stateful(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "use_stateful_dataloader": False}


@variant("configuration", settings={"order": "shuffle"})
def seedable_sampler(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "use_seedable_sampler": True}


@variant("configuration", settings=RANKS, without=["equal_steps"], alone=True)
def uneven_batches(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "even_batches": False}


@variant("configuration", settings={**RANKS, "order": ("plain", "shuffle")}, alone=True)
def dispatch_batches(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "dispatch_batches": True}


@variant("configuration", settings={**RANKS, "order": ("plain", "shuffle", "stream")}, alone=True)
def split_batches(settings: dict[str, Any], options: dict[str, Any], ranks: int) -> dict[str, Any]:
    options["batch_size"] *= ranks  # It is then the size of a step over all ranks.
    return {**settings, "split_batches": True}


@variant("configuration", settings={**RANKS, "order": "stream"}, alone=True)
def shard_stream(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "dispatch_batches": False}


@variant("loader", without=["resumes"])
def skip_no_batches(loader: Any) -> Any:
    return accelerate.skip_first_batches(loader, 0)

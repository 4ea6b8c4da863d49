"""The options of `ParallelMapper` and `Prefetcher`, and the other nodes.

Left out: `PinMemory`, which needs a GPU, and criteria that stop a mix early or never.
"""

from __future__ import annotations

from typing import Any

from torchdata import nodes
from torchdata.stateful_dataloader.sampler import StatefulDistributedSampler

from loadercheck import variant

from .._checkpoints import state_before_first_epoch  # noqa: F401
from ..stateful.variants import StreamWithState


@variant("mapper", holds_resources=True, without=["fresh_draws"])
def threads(settings: dict[str, Any]) -> dict[str, Any]:
    return {"method": "thread"}


@variant("mapper", without=["seeded_order", "resumes"])
def out_of_order(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "in_order": False}


@variant("mapper")
def prebatch(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "prebatch": 3}


@variant("mapper")
def rare_snapshots(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "snapshot_frequency": 3}


@variant("source")
def batch_then_unbatch(source: Any) -> Any:
    return nodes.Unbatcher(nodes.Batcher(source, 3, drop_last=False))


@variant("source", holds_resources=True)
def prefetch_with_rare_snapshots(source: Any) -> Any:
    return nodes.Prefetcher(source, 4, snapshot_frequency=3)


@variant("source")
def weighted_sampler(source: Any) -> Any:
    return nodes.MultiNodeWeightedSampler({"a": source}, {"a": 1.0}, "ALL_DATASETS_EXHAUSTED")


@variant("mapper")
def one_at_a_time(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "max_concurrent": 1}


@variant("dataset", settings={"order": "stream"})
def stream_with_state(stream: Any) -> Any:
    return StreamWithState(stream)


ON_RANKS = {"order": ("plain", "shuffle"), "ranks": (2, 3, 4)}


@variant("sampler", settings=ON_RANKS, alone=True)
def sampler_with_state(sampler: Any, rank: int) -> Any:
    share = sampler.dataset, sampler.num_replicas, rank
    return StatefulDistributedSampler(*share, sampler.shuffle, sampler.seed)


@variant("source", settings=ON_RANKS, includes=[sampler_with_state], alone=True)
def unbatch_sampler_with_state(source: Any) -> Any:
    return nodes.Unbatcher(nodes.Batcher(source, 3, drop_last=False))


def same(value: Any) -> Any:
    return value


@variant("source")
def map_in_line(source: Any) -> Any:
    return nodes.Mapper(source, same)

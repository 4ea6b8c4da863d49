"""The settings of `DataLoaderConfiguration`, and the other ways to prepare a loader.

Left out: device meshes, XLA, DeepSpeed, Megatron, and `non_blocking`, which need accelerators.
"""

from __future__ import annotations

from typing import Any, Iterator

import accelerate

from loadercheck import variant

from .._checkpoints import state_before_first_epoch  # noqa: F401
from ..torch.variants import batches_by_index, stream_with_length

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


@variant(
    "configuration",
    settings={**RANKS, "order": ("plain", "shuffle")},
    without=["equal_steps"],
    includes=[split_batches],
    alone=True,
)
def split_uneven_batches(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "even_batches": False}


@variant(
    "configuration",
    settings={**RANKS, "order": "stream"},
    without=["fresh_draws", "told_epoch"],
    includes=[stream_with_length],
    alone=True,
)
def shard_stream_with_length(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, "dispatch_batches": False}


class SkipsOnResume:
    """How the guide to checkpoints resumes: count the batches, and skip that many."""

    def __init__(self, loader: Any) -> None:
        self.loader, self.taken, self.restored = loader, 0, 0

    def set_epoch(self, epoch: int) -> None:
        self.loader.set_epoch(epoch)

    def __iter__(self) -> Iterator[Any]:
        self.taken, self.restored = self.restored, 0
        if self.taken:
            return self._counted(accelerate.skip_first_batches(self.loader, self.taken))
        return self._counted(self.loader)

    def _counted(self, batches: Any) -> Iterator[Any]:
        for batch in batches:
            self.taken += 1
            yield batch
        self.taken = 0

    def state_dict(self) -> dict[str, int]:
        return {"batches": self.taken}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self.restored = state["batches"]


SKIPPING = [not_stateful, seedable_sampler]


@variant("loader", settings={"seeded": True}, includes=SKIPPING, alone=True)
def resume_by_skipping(loader: Any) -> Any:
    return SkipsOnResume(loader)


@variant("loader", settings={**RANKS, "order": "stream"}, includes=SKIPPING, alone=True)
def resume_dispatched_by_skipping(loader: Any) -> Any:
    return SkipsOnResume(loader)


@variant(
    "loader", settings={**RANKS, "order": "stream"}, includes=[*SKIPPING, shard_stream], alone=True
)
def resume_sharded_by_skipping(loader: Any) -> Any:
    return SkipsOnResume(loader)


@variant("make_loader", settings={**RANKS, "order": "plain"}, alone=True)
def batches_by_index_on_ranks(make: Any) -> Any:
    return batches_by_index.function(make)


class GathersForMetrics:
    """An evaluation loop, from which the padding has gone. Each rank keeps its part of a step."""

    def __init__(self, loader: Any) -> None:
        self.loader, self.accelerator = loader, accelerate.Accelerator(cpu=True)

    def set_epoch(self, epoch: int) -> None:
        self.loader.set_epoch(epoch)

    def __iter__(self) -> Iterator[Any]:
        rank = self.accelerator.process_index
        for batch in self.loader:
            step = self.accelerator.gather_for_metrics(batch)
            if len(part := step[rank * len(batch) : (rank + 1) * len(batch)]):
                yield part


# These lengths leave a last step that has to be padded.
PADDED = {**RANKS, "order": ("plain", "shuffle"), "seeded": True, "length": (27, 25)}
UNEVEN = ["equal_steps", "resumes", "fresh_draws"]


@variant("loader", settings=PADDED, without=UNEVEN, includes=[not_stateful], alone=True)
def gather_for_metrics(loader: Any) -> Any:
    return GathersForMetrics(loader)


@variant(
    "loader", settings=PADDED, without=UNEVEN, includes=[not_stateful, dispatch_batches], alone=True
)
def gather_dispatched_for_metrics(loader: Any) -> Any:
    return GathersForMetrics(loader)


@variant(
    "loader",
    settings={**RANKS, "order": "plain"},
    includes=[*SKIPPING, batches_by_index_on_ranks],
    alone=True,
)
def resume_batches_by_index_by_skipping(loader: Any) -> Any:
    return SkipsOnResume(loader)

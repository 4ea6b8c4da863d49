"""The indices that a user's loader asks for."""

from __future__ import annotations

import importlib
import numbers
import os
import sys
from itertools import islice
from typing import Any

from .jobs import Job, inherits, unwrapped
from .reader import for_a_while

_MOST_ITEMS = 2_000_000


def sampler_of(loader: Any) -> tuple[str, Any]:
    """The one that the user wrote or chose, and its name."""
    batches = getattr(loader, "batch_sampler", None)
    if type(batches).__name__ == "BatchSamplerShard":  # Accelerate's, around the user's.
        batches = batches.batch_sampler  # type: ignore[union-attr]
    if batches is not None and type(batches).__name__ != "BatchSampler":
        return "batch_sampler", batches
    return "sampler", getattr(batches, "sampler", getattr(loader, "sampler", None))


def is_default(sampler: Any) -> bool:
    return sampler is None or type(sampler).__name__ in ("SequentialSampler", "RandomSampler")


def epoch_of(sampler: Any, number: int) -> tuple[list[int], int] | None:
    """The indices, and how many items they came in. None if they are too many, or other keys."""
    if sampler is None:
        return None
    if hasattr(sampler, "set_epoch"):
        sampler.set_epoch(number)
    items = iter(sampler)
    taken = list(for_a_while(islice(items, _MOST_ITEMS), 3))
    keys = [key for item in taken for key in (item if isinstance(item, list) else [item])]
    if any(True for _ in islice(items, 1)) or not all(
        isinstance(k, numbers.Integral) for k in keys
    ):
        return None
    return list(map(int, keys)), len(taken)


def through_the_framework(loader: Any) -> tuple[list[int], int] | None:
    """As `epoch_of`, by a real epoch of a prepared loader over the indices themselves.

    Its sampler alone would not do: the ranks agree on a seed only as the epoch starts.
    """
    inner = vars(unwrapped(loader))
    indices = range(len(inner["dataset"]))
    changes = {"dataset": indices, "collate_fn": sys.modules["torch"].tensor, "num_workers": 0}
    saved = {name: inner[name] for name in changes}
    if len(indices) > _MOST_ITEMS // 10:  # Every rank has to take the whole epoch.
        return None
    inner.update(changes)
    try:
        batches = [batch.reshape(-1).tolist() for batch in for_a_while(loader, 600)]
    finally:
        inner.update(saved)
    return [index for batch in batches for index in batch], len(batches)


def added_by_lightning(job: Job) -> Any:
    """The sampler that the Trainer puts in place of the loader's own, if it does so."""
    name, sampler = sampler_of(job.loader)
    if not (job.in_lightning and job.indexed) or name != "sampler":
        return None
    if inherits(sampler, "DistributedSampler"):
        return None
    kind = type(sampler).__name__
    seed = int(os.getenv("PL_GLOBAL_SEED", "0"))
    settings = {"shuffle": kind != "SequentialSampler", "seed": seed}
    if is_default(sampler):
        return sys.modules["torch.utils.data"].DistributedSampler(job.dataset, **settings)
    package = "lightning.fabric" if "lightning.fabric" in sys.modules else "lightning_fabric"
    distributed = importlib.import_module(f"{package}.utilities.distributed")
    return distributed.DistributedSamplerWrapper(sampler, **settings)


def shuffles(sampler: Any) -> bool:
    """Going by its code, since a fixed order, such as by length, can look like a shuffled one."""
    code = getattr(getattr(type(sampler), "__iter__", None), "__code__", None)
    called = {"shuffle", "randperm", "permutation", "sample", "choice", "multinomial"}
    return bool(code and called & set(code.co_names) and getattr(sampler, "shuffle", True))

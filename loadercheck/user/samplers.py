"""The indices that a user's loader asks for."""

from __future__ import annotations

import numbers
from itertools import islice
from typing import Any

from .reader import for_a_while

_MOST_ITEMS = 2_000_000


def sampler_of(loader: Any) -> tuple[str, Any]:
    """The one that the user wrote or chose, and its name."""
    batches = getattr(loader, "batch_sampler", None)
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


def shuffles(sampler: Any) -> bool:
    """Going by its code, since a fixed order, such as by length, can look like a shuffled one."""
    code = getattr(getattr(type(sampler), "__iter__", None), "__code__", None)
    called = {"shuffle", "randperm", "permutation", "sample", "choice", "multinomial"}
    return bool(code and called & set(code.co_names) and getattr(sampler, "shuffle", True))

"""Give every rank the same number of steps, and notice ranks that all load the same data."""

from __future__ import annotations

import re
import sys
import warnings
from functools import partial
from types import FunctionType, ModuleType
from typing import Any, Iterator, List

UNEVEN = ("warn", "allow", "drop", "pad")
# One step of the whole job: a batch for each rank, which is empty if the rank has none.
Step = List[List[Any]]

_ABOUT_RANKS = re.compile(
    r"(^|_)(rank|world_size|num_replicas|num_processes|split_by_node|num_of_instances)($|_)",
    re.IGNORECASE,
)


def even_out(steps: Iterator[Step], uneven: str, legacy_batch: int | None) -> Iterator[Step]:
    """Pass `steps` on, but split batches so that no rank misses the last one.

    That takes one step of look-ahead. For `legacy_batch`, see `job.Position`.
    """
    held: list[Step] = []
    count = 0
    try:
        step = next(steps, None)
        while step is not None and all(step):
            yield from held
            held, count = [step], count + 1
            step = next(steps, None)
    except Exception:
        yield from held  # The batches before an error still arrive.
        raise
    if step is None:
        yield from held
        return
    ending = [*held, step]
    if legacy_batch is None or legacy_batch < count:
        ending = _split(ending, across_ranks=legacy_batch is None) or ending
    last = ending.pop()
    yield from ending
    if uneven == "pad":
        yield [batch or last[0][:1] for batch in last]
    elif all(last) or uneven != "drop":
        yield last


def _split(steps: list[Step], across_ranks: bool) -> list[Step] | None:
    """Fill the gaps in the last step with halves of batches, or return None if too few divide."""
    steps = [list(step) for step in steps]
    for rank in [rank for rank, batch in enumerate(steps[-1]) if not batch]:
        step, giver = steps[0], rank
        if len(step[giver]) < 2 and across_ranks:
            places = [(step, giver) for step in steps for giver in range(len(step))]
            step, giver = max(places, key=lambda place: len(place[0][place[1]]))
        batch = step[giver]
        if len(batch) < 2:
            return None
        middle = (len(batch) + 1) // 2
        step[giver], steps[-1][rank] = batch[:middle], batch[middle:]
    return steps


def warn_uneven(reason: str = "there are too few samples in the last batches to split") -> None:
    warnings.warn(
        f"ranks may take different numbers of steps, which deadlocks collective calls: {reason}. "
        'Pass uneven="allow" if that is safe. Where the loader divides the data, uneven="drop" '
        'leaves out the last step and uneven="pad" repeats a sample to fill it.',
        RuntimeWarning,
        stacklevel=2,
    )


def process_group() -> tuple[int, int]:
    """Return this process's rank and the world size, according to torch.distributed."""
    distributed = sys.modules.get("torch.distributed")
    if distributed is not None and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def warn_if_undivided(dataset: Any, sampler: Any, streams: bool, remedy: str) -> None:
    """Warn if there are several ranks, and no sign that each takes only a share."""
    world_size = process_group()[1]
    if world_size == 1 or _seems_divided(dataset, sampler, streams):
        return
    warnings.warn(
        f"the process group has {world_size} ranks, and nothing seems to divide the data among "
        f"them, so each may load all of it: {remedy}",
        RuntimeWarning,
        stacklevel=3,
    )


def _seems_divided(dataset: Any, sampler: Any, streams: bool) -> bool:
    if _knows_ranks(dataset, 4 if streams else 0) or _knows_ranks(sampler, 3):
        return True
    try:
        return len(getattr(sampler, "sampler", sampler)) < len(dataset)
    except (TypeError, NotImplementedError):  # There is no sampler, or one of them has no length.
        return False


def _knows_ranks(source: Any, depth: int) -> bool:
    """Guess from the names that `source` and its stages use. No protocol says this."""
    kind = type(source)
    if kind in (list, tuple):
        return depth > 0 and any(_knows_ranks(stage, depth - 1) for stage in source[:16])
    if kind is partial:
        return _knows_ranks([source.func, *source.args], depth)
    if kind is FunctionType:
        code = source.__code__
        texts = [text for text in code.co_consts if isinstance(text, str) and " " not in text]
        return any(map(_ABOUT_RANKS.search, [code.co_name, *code.co_names, *texts]))
    if issubclass(kind, (type, ModuleType)):
        return False
    try:
        attributes = object.__getattribute__(source, "__dict__")  # Runs no code of the user's.
    except AttributeError:
        return False
    if "_distributed" in attributes:  # Hugging Face's streams, which all have code for ranks.
        return attributes["_distributed"] is not None
    names = [name for name, value in attributes.items() if value is not None]
    return (
        any(map(_ABOUT_RANKS.search, names))
        or _knows_ranks(getattr(kind, "__iter__", None), 0)
        or (depth > 0 and any(_knows_ranks(stage, depth - 1) for stage in attributes.values()))
    )

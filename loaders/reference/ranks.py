"""Give every rank the same number of steps, and see that they all divide the same data."""

from __future__ import annotations

import copy
import sys
import warnings
from collections import Counter
from contextlib import suppress
from typing import Any, Callable, Iterable, Iterator, List

from .digest import digest

UNEVEN = ("raise", "warn", "allow", "drop", "pad")
# One step of the whole job: a batch for each rank, which is empty if the rank has none.
Step = List[List[Any]]
Splitter = Callable[[List[Step], int], List[Step]]
_made: Counter[int] = Counter()


def even_out(steps: Iterator[Step], uneven: str, split: Splitter, count: int = 0) -> Iterator[Step]:
    """Pass on the `steps` that follow the first `count`, so that no rank misses the last one."""
    held: list[Step] = []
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
    *ending, last = split([*held, step], count)
    yield from ending
    if uneven == "pad":
        yield [batch or last[0][:1] for batch in last]
    elif all(last) or uneven != "drop":
        yield last


def split_last_batches(ending: list[Step], full_steps: int) -> list[Step]:
    """Fill the gaps in the last step with halves of batches, if there are enough to divide."""
    steps = [list(step) for step in ending]
    for rank in [rank for rank, batch in enumerate(steps[-1]) if not batch]:
        step, giver = steps[0], rank
        if len(step[giver]) < 2:
            places = [(step, giver) for step in steps for giver in range(len(step))]
            step, giver = max(places, key=lambda place: len(place[0][place[1]]))
        batch = step[giver]
        if len(batch) < 2:
            return ending
        middle = (len(batch) + 1) // 2
        step[giver], steps[-1][rank] = batch[:middle], batch[middle:]
    return steps


def report_uneven(uneven: str, reason: str = "the last batches are too small to split") -> None:
    message = (
        f"ranks may take different numbers of steps, which deadlocks collective calls: {reason}. "
        'Pass uneven="allow" if that is safe. Where the loader divides the data, uneven="drop" '
        'leaves out the last step and uneven="pad" repeats a sample to fill it.'
    )
    if uneven == "raise":
        raise ValueError(message)
    if uneven == "warn":
        warnings.warn(message, RuntimeWarning, stacklevel=2)


def process_group() -> tuple[int, int]:
    """Return this process's rank and the world size, according to torch.distributed."""
    distributed = sys.modules.get("torch.distributed")
    if distributed is not None and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def declared_share(dataset: Any, sampler: Any) -> tuple[int, int] | None:
    """Return the rank and world size of a DistributedSampler or of `split_dataset_by_node`."""
    while sampler is not None:  # A batch sampler holds a sampler.
        if (getattr(sampler, "num_replicas", None) or 1) > 1 and hasattr(sampler, "rank"):
            return sampler.rank, sampler.num_replicas
        sampler = getattr(sampler, "__dict__", {}).get("sampler")
    split: Any = getattr(dataset, "__dict__", {}).get("_distributed")
    return (split.rank, split.world_size) if getattr(split, "world_size", 1) > 1 else None


def differ(what: str) -> ValueError:
    return ValueError(
        f"{what}, so dividing it by rank and world_size would lose and repeat samples. Give every "
        "rank the same data, order and seed, or pass world_size=1 if the data is already divided. "
        "If only random augmentations differ, pass check_ranks=False."
    )


def stand_in(source: Any, shared: Iterable[object]) -> Any:
    """Copy a stream or a sampler, to see what another rank would read from it."""
    try:
        return copy.deepcopy(source, {id(part): part for part in shared})
    except Exception as error:
        raise ValueError(
            f"a {type(source).__name__} cannot be copied, to check that every rank reads the same "
            "from it: pass check_ranks=False if they do"
        ) from error


class Agreement:
    """Compares steps with the other ranks of the process group, and never waits for one of them."""

    def __init__(self, *settings: object) -> None:
        name = digest(settings)
        _made[name] += 1  # Each rank's n-th loader with these settings is the same loader.
        self._key, self._seen = f"loadercheck/{name}/{_made[name]}", ["", ""]

    def check(self, epoch: int, step: int, checksum: int | None) -> None:
        # The first rank to reach a step posts its checksum, and the others get that back. An
        # epoch's first step has a key of its own, so that a rank which lags is still compared.
        place, label, slot = f"{self._key}/{min(step, 1)}", f"{epoch} {step} ", min(step, 1)
        with suppress(RuntimeError):  # The rank that served the store has finished.
            store = sys.modules["torch.distributed"].distributed_c10d._get_default_store()
            posted = store.compare_set(place, self._seen[slot], f"{label}{checksum}").decode()
            self._seen[slot] = posted
            if posted.startswith(label) and posted != f"{label}{checksum}":
                raise differ(f"another rank has other data at step {step}")

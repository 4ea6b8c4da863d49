"""With `drop_last`, every rank has the same number of batches.

LitData gave each rank as many samples, but then dealt whole chunks to its workers, and each worker
made its own last batch. One rank had a batch more than the others, and waited for them forever.
"""

from __future__ import annotations

from functools import partial
from operator import length_hint

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import numbers_of, uneven_steps
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch, on_each_rank


def steps_of(backend: Backend, dataset: Numbered, rank: int) -> int:
    loader = backend.loader(dataset, batch_size=4, drop_last=True, rank=rank, world_size=3)
    length_hint(loader)  # A trainer asks for len() first, and that tells LitData the batch size.
    return len([numbers_of([batch], dataset) for batch in epoch(backend, loader, 0)])


@reproducer(
    report="https://github.com/Lightning-AI/litData/issues/233",
    kind="sharding",
    timeout=60,
    memory="300 MiB",
)
def drop_last_leaves_ranks_uneven(backend: Backend) -> None:
    # One sample short of whole batches for each rank; and then shards that end within a batch.
    # Both are long enough that a loader which drops a batch in each worker has some left.
    for length in (24 * (backend.workers + 1) - 1, 30 * (backend.workers + 1) - 1):
        steps = on_each_rank(backend, partial(steps_of, backend, Numbered(length)), ranks=3)
        if len(set(steps)) > 1 or not steps[0]:
            raise uneven_steps(steps)
        if 4 * steps[0] > length // 2:
            raise WrongData(f"each of 3 ranks got {4 * steps[0]} of {length} samples")

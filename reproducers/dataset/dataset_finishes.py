"""The dataset's samples load, with no hang, crash or error.

A hang that comes only with forked workers is most often a lock or a thread pool that was in use
at the fork, as in lock_held_across_fork.
"""

from typing import Any

from loadercheck import Backend, reproducer
from loadercheck.fixtures.user_dataset import for_a_while, in_workers, read, spread, user_dataset
from loadercheck.runtime import cell


def read_a_share(dataset: Any, number: int) -> int:
    share = spread(dataset, 2048)[number :: max(cell.settings()["workers"], 1)]
    count = 0
    for index in for_a_while(share):
        read(dataset, index)
        count += 1
    return count


@reproducer(
    report="https://github.com/pola-rs/polars/issues/17526",
    kind="errors",
    timeout=120,
    memory="4 GiB",
    remedy="Read the stack or the error above. If it comes only with forked workers, as in "
    "lock_held_across_fork, first use that library inside the worker, or start workers by spawn.",
)
def dataset_finishes(backend: Backend) -> None:
    count = sum(in_workers(backend, read_a_share))
    cell.note(f"Read {count:,} of {len(user_dataset()):,} samples.")

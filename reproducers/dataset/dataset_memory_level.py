"""Memory stays level as the dataset is read.

A cache that fills and levels off is fine. One with no bound is a leak, once in every worker.
"""

import itertools
import os
from typing import Any

from loadercheck import Backend, Leak, reproducer
from loadercheck.fixtures.leaks import assert_no_growth
from loadercheck.fixtures.readings import RESIDENT, of_process
from loadercheck.fixtures.user_dataset import READING_SECONDS, for_a_while, in_workers, read, spread
from loadercheck.runtime import cell

ROUNDS = 24


def growth_while_reading(dataset: Any, number: int) -> str:
    indices = itertools.cycle(spread(dataset, 16384))
    # A round is as many samples as are quick to read, and cannot take much memory.
    per_round, before = 0, of_process(os.getpid())[RESIDENT]
    for _ in for_a_while(range(512), READING_SECONDS / ROUNDS):
        read(dataset, next(indices))
        per_round += 1
        if of_process(os.getpid())[RESIDENT] - before > 32 << 20:
            break

    def one_round() -> None:
        for index in itertools.islice(indices, per_round):
            read(dataset, index)

    process = "a worker" if cell.settings()["workers"] else "the parent"
    try:
        assert_no_growth(
            one_round,
            batches=per_round,
            rounds=ROUNDS,
            process=process,
            seconds=2 * READING_SECONDS,
        )
    except Leak as leak:
        return f"{leak}\nA round is {per_round} samples.".replace("a batch", "a sample")
    return ""


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/23900",
    kind="leaks",
    timeout=180,
    memory="4 GiB",
    remedy="Bound any cache, close what a sample opens, and keep no list of what was read. "
    "See worker_memory_grows and delivered_batches_kept.",
)
def dataset_memory_level(backend: Backend) -> None:
    [growth] = in_workers(backend, growth_while_reading, count=1)
    if growth:
        raise Leak(growth)

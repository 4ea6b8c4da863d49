"""Each rank of a job can save and resume while it has workers.

Between ranks, Accelerate corrected a state for its own read-ahead, in fields that only a loader
without workers has.
"""

from __future__ import annotations

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import interrupted
from loadercheck.fixtures.ranks import Rank, run_ranks


@reproducer(
    report="https://github.com/huggingface/accelerate/issues/3110",
    kind="resuming",
    min_workers=1,
    timeout=60,
    memory="300 MiB",
)
def resume_on_ranks_with_workers(backend: Backend) -> None:
    dataset = Numbered(64)

    def train(rank: Rank) -> list[int]:
        seen, _, rest = interrupted(backend, dataset, after=3, batch_size=4, **rank.options)
        return seen + numbers_of(rest, dataset)

    first, second = run_ranks(train, world_size=2)
    assert_numbers(first + second, range(len(dataset)))

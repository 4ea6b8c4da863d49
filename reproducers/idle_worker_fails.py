"""A rank that has less data than workers still loads what it has.

Hugging Face compared the workers with the shards of all ranks, and so started one with none.
"""

from __future__ import annotations

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once, assert_numbers
from loadercheck.fixtures.datasets import Numbered, ReadByTwo
from loadercheck.fixtures.epochs import shares


@reproducer(
    report="https://github.com/huggingface/datasets/pull/6582",
    kind="sharding",
    min_workers=2,
    timeout=60,
    memory="300 MiB",
)
def idle_worker_fails(backend: Backend) -> None:
    assert_numbers(shares(backend, Numbered(2), ranks=2, batch_size=1), range(2))
    # One thread of a pool may have served both ranks, which would not show a second worker.
    dataset = ReadByTwo(8)
    assert_each_once(backend.loader(dataset, batch_size=1), dataset)

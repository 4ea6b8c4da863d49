"""A stream that gives each rank another order arrives whole, or there is an error.

Ranks that each run the stream and keep every n-th sample rely on seeing one order. A shuffle that
seeds itself from the system gives each its own, and without workers there is no copy to compare.
"""

from __future__ import annotations

import random
from typing import Iterator

from loadercheck import Backend, Unsupported, WrongError, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Array, Numbered, Stream
from loadercheck.fixtures.ranks import Rank, run_ranks
from loadercheck.fixtures.streams import require_lazy_streams


class Unseeded(Stream):
    def __iter__(self) -> Iterator[Array]:
        order = random.SystemRandom().sample(range(len(self.dataset)), len(self.dataset))
        return (self.dataset[index] for index in order)


def all_shares(backend: Backend, stream: Stream) -> list[int]:
    def train(rank: Rank) -> list[int]:
        try:
            batches = backend.divided_stream(stream, batch_size=4, **rank.options)
        except Unsupported as lacking:  # It may have ranks, though not for streams.
            raise Unsupported(str(lacking), lacks="stream+rank") from None
        return numbers_of(batches, stream.dataset)

    first, second = run_ranks(train, world_size=2)
    return first + second


@reproducer(
    kind="sharding",
    timeout=60,
    memory="300 MiB",
    remedy="Seed the stream's shuffle alike on every rank, or divide it before it shuffles.",
)
def rank_streams_disagree(backend: Backend) -> None:
    # Not in this process, whose ranks would inherit what a library learns of its world's size.
    run_ranks(lambda rank: require_lazy_streams(backend), world_size=1)
    dataset = Numbered(64)
    assert_numbers(all_shares(backend, Stream(dataset)), range(64))  # No error without the fault.
    try:
        numbers = all_shares(backend, Unseeded(dataset))
    except WrongError:
        return
    assert_numbers(numbers, range(64))

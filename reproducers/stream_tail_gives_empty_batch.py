"""No rank gets an empty batch when a stream ends with fewer samples than there are ranks.

Accelerate read on rank 0, and divided each batch between the ranks by floor division.
"""

from __future__ import annotations

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.fixtures.checks import as_array, assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered, Stream
from loadercheck.fixtures.ranks import Rank, run_ranks


@reproducer(
    report="https://github.com/huggingface/accelerate/issues/209",
    kind="sharding",
    timeout=60,
    memory="300 MiB",
)
def stream_tail_gives_empty_batch(backend: Backend) -> None:
    dataset = Numbered(17)

    def train(rank: Rank) -> list[int]:
        try:
            batches = list(backend.divided_stream(Stream(dataset), batch_size=4, **rank.options))
        except Unsupported as lacking:  # It may have ranks, though not for streams.
            raise Unsupported(str(lacking), lacks="stream+rank") from None
        if 0 in (sizes := [len(as_array(batch)) for batch in batches]):
            raise WrongData(f"rank {rank.number} got an empty batch: the sizes are {sizes}")
        return numbers_of(batches, dataset)

    first, second = run_ranks(train, world_size=2)
    if len(dataset) in (len(set(first)), len(set(second))):
        raise WrongData("a rank got the whole stream")
    # Whether the last step is padded is for shards_padded to judge.
    assert_numbers(sorted({*first, *second}), range(len(dataset)))

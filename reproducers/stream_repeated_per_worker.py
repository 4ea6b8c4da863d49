"""Each sample of a stream arrives once, not once for each worker.

Every worker gets its own copy of an iterable. Unless something divides it, each yields it all.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered, Stream


@reproducer(
    report=(
        "https://github.com/pytorch/pytorch/issues/30599",
        "https://github.com/huggingface/datasets/issues/3423",
    ),
    kind="sharding",
    timeout=20,
    memory="100 MiB",
)
def stream_repeated_per_worker(backend: Backend) -> None:
    dataset = Numbered(64)
    assert_each_once(backend.stream(Stream(dataset), batch_size=4), dataset)

"""`drop_last` drops less than one batch of a stream, however many workers read it.

Where each worker batches its own share, each drops its own remainder, up to the whole dataset.
"""

from loadercheck import Backend, Unsupported, reproducer
from loadercheck.fixtures.checks import numbers_of, wrong_count
from loadercheck.fixtures.datasets import Numbered, Stream


@reproducer(
    report=(
        "https://github.com/pytorch/pytorch/issues/33413",
        "https://github.com/google/grain/issues/1129",
    ),
    kind="batches",
    timeout=20,
    memory="100 MiB",
)
def stream_drop_last_per_worker(backend: Backend) -> None:
    dataset = Numbered(24)  # A batch and a half, and less than a batch for each of two workers.
    loader = backend.divided_stream(Stream(dataset), batch_size=16, drop_last=True)
    numbers = numbers_of(loader, dataset)
    if len(numbers) != len(set(numbers)):
        raise Unsupported("the loader does not divide a stream", lacks="divided_stream")
    if len(numbers) != 16:
        text = f"drop_last left {len(numbers)} of 24 samples, not one batch of 16"
        raise wrong_count(text, len(numbers), 16)

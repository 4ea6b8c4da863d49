"""A loader resumes after the last batch that the caller got, not the last one that it read.

What was read ahead, into a queue or a chunk, is lost if it counts as done.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import interrupted


@reproducer(
    report="https://github.com/huggingface/datasets/issues/8145",
    kind="resuming",
    timeout=30,
    memory="150 MiB",
)
def resume_skips_prefetched(backend: Backend) -> None:
    dataset = Numbered(128)
    seen, _, rest = interrupted(backend, dataset, after=3, batch_size=4)
    assert_numbers(seen + numbers_of(rest, dataset), range(len(dataset)))

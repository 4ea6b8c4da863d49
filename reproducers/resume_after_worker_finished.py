"""A state resumes when one worker has finished its share and another has not.

LitData moved each worker on to its next chunk, and the finished one had none.
"""

from __future__ import annotations

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import ReadByTwo
from loadercheck.fixtures.epochs import interrupted


@reproducer(
    report="https://github.com/Lightning-AI/litData/issues/563",
    kind="resuming",
    min_workers=2,
    timeout=60,
    memory="300 MiB",
)
def resume_after_worker_finished(backend: Backend) -> None:
    dataset = ReadByTwo(8 * backend.workers)
    seen, _, rest = interrupted(backend, dataset, after=2 * backend.workers - 1, batch_size=4)
    assert_numbers(seen + numbers_of(rest, dataset), range(len(dataset)))

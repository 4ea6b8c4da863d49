"""A state restored with another number of workers gives the rest of the epoch, or is refused.

LitData kept a position for each worker, and so had to refuse. A loader that does not check hands
those positions to other workers, and silently loses or repeats samples.
"""

from __future__ import annotations

import copy
from itertools import islice

from loadercheck import Backend, Unsupported, reproducer
from loadercheck.fixtures.budget import allow_for_live_workers
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import ReadByTwo
from loadercheck.fixtures.epochs import epoch, finish_restored
from loadercheck.runtime import cell

# What a check raises. Any other error, such as an IndexError, shows that there was no check.
REFUSALS = (ValueError, RuntimeError, AssertionError, NotImplementedError)


def assert_resumes_with(workers: int, backend: Backend) -> None:
    dataset = ReadByTwo(24 * backend.workers)
    options = {"batch_size": 4, "shards": backend.workers}  # Both jobs must read the same files.
    try:
        first = backend.loader(dataset, **options)
    except Unsupported:
        del options["shards"]
        first = backend.loader(dataset, **options)
    batches = epoch(backend, first, 0)
    seen = numbers_of(islice(batches, backend.workers + 1), dataset)
    state = backend.save(first, batches)
    del first, batches
    # The control: an error is a refusal only if this state loads with the same workers.
    same = backend.loader(dataset, **options)
    finish_restored(backend.restore(same, copy.deepcopy(state)), dataset)
    del same
    allow_for_live_workers()

    other = backend.with_workers(workers)
    second = other.loader(dataset, **options)
    try:
        rest = other.restore(second, state)
        seen += numbers_of(islice(rest, 1), dataset)
    except REFUSALS as error:
        cell.note(f"With {workers} workers the state was refused: {error!r:.200}")
        return
    state = other.save(second, rest)  # The resumed job is interrupted in its turn.
    del second, rest
    rest = other.restore(other.loader(dataset, **options), state)
    assert_numbers(seen + numbers_of(rest, dataset), range(len(dataset)))


@reproducer(
    report="https://github.com/Lightning-AI/litData/pull/878",
    kind="resuming",
    min_workers=2,
    timeout=60,
    memory="300 MiB",
)
def resume_with_other_workers(backend: Backend) -> None:
    assert_resumes_with(backend.workers + 1, backend)
    assert_resumes_with(backend.workers - 1, backend)

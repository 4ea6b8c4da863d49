"""A shuffled epoch resumes in the order in which it began.

A state that holds only a count skips that many batches of a new order: some samples come twice,
and others not at all.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import interrupted


@reproducer(kind="resuming", timeout=30, memory="150 MiB")
def resume_reshuffles(backend: Backend) -> None:
    dataset = Numbered(128)
    seen, _, rest = interrupted(backend, dataset, after=16, batch_size=4, shuffle=True)
    assert_numbers(seen + numbers_of(rest, dataset), range(len(dataset)))

"""A shuffled epoch resumes in the order in which it began.

A state that holds only a count skips that many batches of a new order: some samples come twice,
and others not at all.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, assert_shuffled, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import interrupted


@reproducer(kind="resuming", timeout=30, memory="150 MiB")
def resume_reshuffles(backend: Backend) -> None:
    dataset = Numbered(4096)  # Longer than a shuffle buffer, which a state may leave out.
    seen, _, rest = interrupted(backend, dataset, after=16, batch_size=64, shuffle=True)
    assert_shuffled(seen)
    assert_numbers(seen + numbers_of(rest, dataset), range(len(dataset)))

"""Shuffled shares of a dataset do not overlap.

Each share is a slice of a shuffled order, so all must slice the same order. When each shuffles
for itself, some samples are in two shares and others in none: between ranks, or between a
training and a validation split.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import shares


@reproducer(
    report="https://github.com/tensorflow/tensorflow/issues/59279",
    kind="sharding",
    timeout=30,
    memory="100 MiB",
)
def split_after_shuffle(backend: Backend) -> None:
    dataset = Numbered(64)
    numbers = shares(backend, dataset, ranks=2, batch_size=4, shuffle=True, seed=backend.seed)
    assert_numbers(numbers, range(len(dataset)))

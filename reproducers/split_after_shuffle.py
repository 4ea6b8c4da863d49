"""Shuffled shares of a dataset do not overlap.

Each share is a slice of a shuffled order, so all must slice the same order. When each shuffles
for itself, some samples are in two shares and others in none. This asks it of ranks. The
report has the same cause in a training and a validation split, made with `take` and `skip`.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, assert_shuffled
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import share_of_each_rank


@reproducer(
    report="https://github.com/tensorflow/tensorflow/issues/59279",
    kind="sharding",
    timeout=30,
    memory="100 MiB",
)
def split_after_shuffle(backend: Backend) -> None:
    dataset = Numbered(64)
    options = {"batch_size": 4, "shuffle": True, "seed": backend.seed}
    first, second = share_of_each_rank(backend, dataset, ranks=2, **options)
    assert_numbers(first + second, range(len(dataset)))
    assert_shuffled(first)

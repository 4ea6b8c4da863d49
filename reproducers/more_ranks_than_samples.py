"""A dataset that has fewer samples than half the ranks still loads.

torch padded its list of indices with one more copy at most, and then asserted that it was long
enough. A small validation set on a large job was enough to meet that.
"""

from __future__ import annotations

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import shares


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/45324",
    kind="sharding",
    timeout=60,
    memory="300 MiB",
)
def more_ranks_than_samples(backend: Backend) -> None:
    # One sample cannot show that the loader divides anything between ranks. This fails if not.
    shares(backend, Numbered(48 * (backend.workers + 1)), ranks=3, batch_size=4)
    # Whether the other ranks get nothing or a copy is for shards_padded to judge.
    assert_numbers(sorted(set(shares(backend, Numbered(1), ranks=3, batch_size=1))), [0])

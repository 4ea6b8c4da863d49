"""An iterator keeps working after its loader has gone out of scope.

Gluon's loader shut its pool down when it was collected, and the iterator held no reference to it.
"""

import gc

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered


@reproducer(
    report="https://github.com/apache/mxnet/issues/15025",
    kind="lifetime",
    min_workers=1,
    timeout=20,
    memory="100 MiB",
)
def early_pool_termination(backend: Backend) -> None:
    # Longer than any prefetch, so that the iterator has to ask its workers for more.
    dataset = Numbered(128 * backend.workers)
    batches = iter(backend.loader(dataset, batch_size=4))
    gc.collect()
    assert_each_once(batches, dataset)

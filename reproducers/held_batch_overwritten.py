"""A batch does not change while the caller holds it, or any view of it.

A loader that reuses its buffers is fast, and right only until someone keeps a batch.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import as_array, assert_each_once
from loadercheck.fixtures.datasets import Numbered


@reproducer(kind="batches", timeout=30, memory="200 MiB")
def held_batch_overwritten(backend: Backend) -> None:
    # Small batches and large ones often travel by different routes.
    for width in (4, 8192):
        dataset = Numbered(128 + 16 * backend.workers, width)
        views = [as_array(batch)[:] for batch in backend.loader(dataset, batch_size=4)]
        assert_each_once(views, dataset)

"""`len()` counts the last batch. This reads no sample, and uses no checker."""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.datasets import Numbered


@reproducer(min_workers=1, timeout=20, memory="100 MiB")
def wrong_length(backend: Backend) -> None:
    assert len(backend.loader(Numbered(10), batch_size=4)) == 3

"""Samples that do not fill a last batch still arrive, with nothing added to them.

Counting an epoch's batches by floor division loses them.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered


@reproducer(kind="batches", timeout=20, memory="100 MiB")
def short_last_batch(backend: Backend) -> None:
    # The second is shorter than one batch, so that most workers have nothing to do.
    for dataset in (Numbered(43), Numbered(3)):
        assert_each_once(backend.loader(dataset, batch_size=8), dataset)

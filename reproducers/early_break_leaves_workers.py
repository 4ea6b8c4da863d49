"""After a `break`, dropping the loader ends its workers, with no error on the way.

A loader that stops its workers only at the end of an epoch never stops these. Gluon's fetching
thread crashed when they went.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import take
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.leaks import assert_no_growth
from loadercheck.fixtures.readings import PROCESSES, THREADS


@reproducer(
    report="https://github.com/apache/mxnet/issues/13126",
    kind="lifetime",
    min_workers=1,
    timeout=30,
    memory="150 MiB",
)
def early_break_leaves_workers(backend: Backend) -> None:
    def first_batch_only() -> None:
        take(backend.loader(Numbered(64 * backend.workers), batch_size=4))

    # One pool that serves every loader is no leak, so only growth counts.
    assert_no_growth(
        first_batch_only, rounds=16, only=[PROCESSES, THREADS], starts_workers=True, spare_rounds=32
    )

"""Shared memory is given back, even for batches that were fetched and never asked for.

A file in /dev/shm outlives every process. Where the consumer is the one who removes it, each
`break` leaves behind what was prefetched. In MXNet's report, whole epochs left such files.
"""

import os

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import take
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.leaks import assert_no_growth
from loadercheck.fixtures.readings import SHARED, SHARED_FILES
from loadercheck.fixtures.sync import await_quiet
from loadercheck.runtime import procfs


@reproducer(
    report=(
        "https://github.com/google/grain/issues/1031",
        "https://github.com/apache/mxnet/issues/9259",
    ),
    kind="leaks",
    min_workers=1,
    timeout=90,
    memory="1 GiB",
)
def shared_memory_left(backend: Backend) -> None:
    loader = backend.loader(Numbered(32 * backend.workers, width=8192), batch_size=4)

    def first_batch_only() -> None:
        batches = iter(loader)
        take(batches)
        await_quiet(procfs.workers_below(os.getpid()))  # Until the prefetch is full.

    assert_no_growth(
        first_batch_only,
        rounds=16,
        only=[SHARED, SHARED_FILES],
        starts_workers=True,
        spare_rounds=32,
    )

"""Breaking out of a loop under a progress bar frees the workers, without the garbage collector.

A reference cycle through the bar, or through the iterator itself, keeps each abandoned epoch's
workers until a full collection, which a process that makes few objects seldom runs.
"""

import gc

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import take
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.leaks import assert_no_growth
from loadercheck.fixtures.readings import PROCESSES, THREADS


@reproducer(
    report="https://github.com/tqdm/tqdm/pull/1207",
    kind="leaks",
    min_workers=1,
    needs="tqdm==4.70.2",
    timeout=60,
    memory="1 GiB",
    remedy="Upgrade tqdm to 4.62.1 or later.",
)
def tqdm_cycle(backend: Backend) -> None:
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # The monitor thread's hold on bars is another bug.
    loader = backend.loader(Numbered(256), batch_size=4)

    def first_batch_only() -> None:
        take(batch for _, batch in tqdm(enumerate(loader)))

    gc.disable()
    assert_no_growth(
        first_batch_only,
        rounds=16,
        only=[PROCESSES, THREADS],
        collect=False,
        starts_workers=True,
        spare_rounds=32,
    )

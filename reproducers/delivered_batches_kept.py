"""A loader lets go of a batch once the caller has had it.

`itertools.cycle`, and a list of futures, keep everything that has passed through them. Memory
climbs through the epoch and falls at its end, so readings between epochs see nothing.
"""

from itertools import islice

from loadercheck import Backend, Leak, reproducer
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.readings import NATIVE, SHARED, of_this_process
from loadercheck.runtime import cell


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/23900",
    kind="leaks",
    timeout=60,
    memory="1 GiB",
)
def delivered_batches_kept(backend: Backend) -> None:
    count = 192 + 16 * backend.workers
    half_megabyte_batches = Numbered(4 * count, width=16384)
    before = of_this_process()
    batches = iter(backend.loader(half_megabyte_batches, batch_size=4))
    # Up to the last batch and no further: nothing is left to prefetch, and nothing has ended.
    for _ in islice(batches, count):
        cell.progress()
    after = of_this_process()
    held = sum(after[kind] - before[kind] for kind in (NATIVE, SHARED) if kind in after)
    if held > count * 2**19 * 0.75:
        raise Leak(f"memory in the parent grew by {held / 1e6:.0f} MB over {count} batches")

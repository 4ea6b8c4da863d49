"""A loader lets go of a batch once the caller has had it.

A list of futures keeps everything that has passed through it, as the user's `itertools.cycle` did
in the report. Memory climbs through the epoch and falls at its end, so readings between epochs
see nothing.
"""

from __future__ import annotations

from loadercheck import Backend, Leak, reproducer
from loadercheck.fixtures import allocator
from loadercheck.fixtures.checks import take
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.faults import healthy_epoch
from loadercheck.fixtures.readings import NATIVE, RESIDENT, SHARED, of_this_process


def in_use() -> dict[str, int]:
    allocator.release_free_pages()
    return of_this_process()


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/23900",
    kind="leaks",
    timeout=60,
    memory="1 GiB",
)
def delivered_batches_kept(backend: Backend) -> None:
    count = 192 + 16 * backend.workers
    half_megabyte_batches = Numbered(4 * count, width=16384)
    healthy_epoch(backend)  # A library may import its framework only now.
    before = in_use()
    batches = iter(backend.loader(half_megabyte_batches, batch_size=4))
    # Up to the last batch and no further: nothing is left to prefetch, and nothing has ended.
    take(batches, count)
    grown = {kind: size - before[kind] for kind, size in in_use().items()}
    # A library with an allocator of its own shows only in resident memory.
    held = max(grown.get(NATIVE, 0), grown[RESIDENT]) + grown[SHARED]
    if held > count * 2**19 * 0.75:
        text = f"memory in the parent grew by {held / 1e6:.0f} MB over {count} batches"
        raise Leak(text, kind="kept", amounts={"bytes_a_batch": held // count})

"""Keeping batches costs no file descriptors.

A loop that collects its predictions' labels keeps a part of every batch. If each is shared
memory with a descriptor of its own, the job dies at the thousandth with "Too many open files".
"""

from loadercheck import Backend, Leak, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.readings import DESCRIPTORS, of_this_process


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/11201",
    kind="leaks",
    min_workers=1,
    timeout=60,
    memory="300 MiB",
    remedy="Copy what you keep of a batch.",
)
def held_batches_exhaust_descriptors(backend: Backend) -> None:
    dataset = Numbered(4 * 200, width=2048)
    before = of_this_process()[DESCRIPTORS]
    kept = list(backend.loader(dataset, batch_size=4))
    grown = of_this_process()[DESCRIPTORS] - before
    assert_each_once(kept, dataset)
    if grown > 100 + 8 * backend.workers:
        text = f"descriptors in the parent grew by {grown} for {len(kept)} batches kept"
        raise Leak(text, kind="kept", amounts={"descriptors": grown}, batches=len(kept))

"""Memory stays level as samples are read.

A cache that fills and levels off is fine. One with no bound is a leak, once in every worker.
"""

from __future__ import annotations

import functools

from loadercheck import Backend, Leak

from ..declare import dataset_check
from ..probes.culprits import explained
from ..probes.growth import growth_while_reading
from ..probes.workers import in_workers

FIX = """Keep nothing of a sample once it is returned, or bound what is kept.
kept = collections.deque(maxlen=1000)  # For a cache: functools.lru_cache(maxsize=1000)"""


@dataset_check(
    topic="memory",
    turn=50,
    like="worker_memory_grows",
    one_reader=True,
    report="https://github.com/pytorch/pytorch/issues/23900",
    kind="leaks",
    timeout=180,
    remedy="Bound any cache, close what a sample opens, and keep no list of what was read. "
    "See worker_memory_grows and delivered_batches_kept.",
)
def dataset_memory_level(backend: Backend) -> None:
    process = "a worker" if backend.workers else "the parent"
    task = functools.partial(growth_while_reading, process)
    [(growth, culprit)] = in_workers(backend, task, count=1)
    if growth:
        what, *others = growth.splitlines()
        raise Leak(explained(what, "; ".join(others), culprit, FIX))

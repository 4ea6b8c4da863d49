"""A script that ends in the middle of an epoch exits, cleanly and without its workers.

Nothing has told the workers to stop, and Python waits for its children and threads on the way
out. The supervisor judges this one: it sees the hang, the printed error or the orphan.
"""

from __future__ import annotations

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import take
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.sync import await_loader_quiet

still_held: list[object] = []


@reproducer(kind="lifetime", min_workers=1, timeout=30, memory="300 MiB")
def exit_with_live_iterator(backend: Backend) -> None:
    # Batches that are too large for a pipe's buffer, so that a worker is stuck in sending one.
    dataset = Numbered(64 * backend.workers, width=8192)
    loader = backend.loader(dataset, batch_size=4)
    batches = iter(loader)
    still_held.append((loader, batches))
    take(batches)
    # An exit in the middle of a read is exit_during_read.
    await_loader_quiet()

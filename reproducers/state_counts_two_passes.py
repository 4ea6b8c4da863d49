"""A state counts the batches of the newest pass, and not those of an earlier look at the epoch.

Scripts often run a few batches to check memory, and then start the epoch again. Lhotse went on
counting, so a resumed job skipped too far.
"""

from __future__ import annotations

from itertools import islice

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of, take
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch


@reproducer(
    report="https://github.com/lhotse-speech/lhotse/pull/854",
    kind="resuming",
    timeout=60,
    memory="300 MiB",
)
def state_counts_two_passes(backend: Backend) -> None:
    dataset = Numbered(64)
    first = backend.loader(dataset, batch_size=4)
    take(epoch(backend, first, 0), 3)
    batches = epoch(backend, first, 0)
    seen = numbers_of(islice(batches, 2), dataset)
    state = backend.save(first, batches)
    del first, batches
    second = backend.loader(dataset, batch_size=4)
    assert_numbers(seen + numbers_of(backend.restore(second, state), dataset), range(len(dataset)))

"""Two live iterators of one loader each get a whole epoch, or one of them raises.

Validation in the middle of an epoch makes a second iterator. Where both draw on one set of
workers, they split the data between them in silence.
"""

from itertools import islice

from loadercheck import Backend, reproducer
from loadercheck.fixtures.budget import allow_for_live_workers
from loadercheck.fixtures.checks import assert_each_once, assert_numbers, numbers_of, samples_of
from loadercheck.fixtures.datasets import Trailing
from loadercheck.fixtures.epochs import plain_and_persistent
from loadercheck.fixtures.faults import healthy_epoch
from loadercheck.runtime import cell


@reproducer(kind="samples", timeout=30, memory="200 MiB")
def concurrent_iterators(backend: Backend) -> None:
    healthy_epoch(backend)
    dataset = Trailing(64)
    for loader in plain_and_persistent(backend, dataset, batch_size=4):
        outer = iter(loader)
        before = numbers_of(islice(outer, 2), dataset)
        allow_for_live_workers()
        dataset.behind.set()
        try:
            inner = samples_of(loader)
            after = samples_of(outer)
        except (RuntimeError, ValueError) as refusal:
            cell.note(f"A second iterator is refused, which loses nothing: {refusal}")
            continue
        assert_each_once(inner, dataset)
        assert_numbers(before + numbers_of(after, dataset), range(len(dataset)))

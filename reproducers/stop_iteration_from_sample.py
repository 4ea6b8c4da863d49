"""A StopIteration from inside a sample is an error, and not the end of the epoch.

A transform that exhausts a generator raises one. A loader that lets it through unchanged ends
the caller's `for` loop early, without a word.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.faults import Failing, error_from, loader_of


def exhaust_a_generator() -> None:
    next(iter(()))


@reproducer(
    report="https://github.com/Lightning-AI/pytorch-lightning/issues/5055",
    kind="samples",
    timeout=20,
    memory="100 MiB",
)
def stop_iteration_from_sample(backend: Backend) -> None:
    dataset = Failing(exhaust_a_generator)
    error_from(loader_of(backend, dataset), dataset)

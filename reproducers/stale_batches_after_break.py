"""After a `break`, the next epoch is whole, and holds nothing that was fetched for the last.

Workers that live on still owe the batches that the abandoned iterator asked for.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once, take
from loadercheck.fixtures.datasets import Trailing
from loadercheck.fixtures.epochs import epoch, plain_and_persistent


@reproducer(
    report="https://github.com/PaddlePaddle/Paddle/issues/48964",
    kind="samples",
    min_workers=1,
    timeout=30,
    memory="100 MiB",
)
def stale_batches_after_break(backend: Backend) -> None:
    dataset = Trailing(64 * backend.workers)
    for loader in plain_and_persistent(backend, dataset, batch_size=4):
        take(epoch(backend, loader, 0))
        dataset.behind.set()
        assert_each_once(epoch(backend, loader, 1), dataset)

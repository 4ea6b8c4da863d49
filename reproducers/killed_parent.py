"""Workers end when the training process is killed.

A scheduler's SIGKILL runs no clean-up. Workers that do not watch their parent stay forever,
with their memory, most surely while they are blocked on sending a large batch.
"""

from loadercheck import Backend, Unsupported, reproducer
from loadercheck.fixtures.checks import take
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.trainer import Trainer, wait_here


def train(backend: Backend) -> None:
    megabyte_batches = Numbered(64 * backend.workers, width=32768)
    batches = iter(backend.loader(megabyte_batches, batch_size=4))
    # A batch from each worker: one that is still starting at the kill meets another fault.
    take(batches, backend.workers)
    wait_here()


@reproducer(
    report=(
        "https://github.com/pytorch/pytorch/issues/8805",
        "https://github.com/python/cpython/issues/111873",
    ),
    kind="lifetime",
    min_workers=1,
    kills=True,
    timeout=30,
    memory="500 MiB",
)
def killed_parent(backend: Backend) -> None:
    trainer = Trainer(train)
    if not trainer.workers:
        raise Unsupported("the loader starts no processes", lacks="processes")
    trainer.kill()
    trainer.wait()
    trainer.assert_no_orphans()

"""A loader that was saved after an epoch has ended resumes with a whole epoch.

torchdata restored that state as one step from the end, so the next epoch had no batches.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import interrupted


@reproducer(
    report="https://github.com/meta-pytorch/data/issues/1437",
    kind="resuming",
    timeout=30,
    memory="150 MiB",
)
def resume_at_epoch_end(backend: Backend) -> None:
    dataset = Numbered(32)
    _, _, batches = interrupted(
        backend, dataset, after=None, batch_size=4, shuffle=True, seed=backend.seed
    )
    assert_each_once(batches, dataset)

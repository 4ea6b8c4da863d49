"""A loader that was saved after an epoch has ended resumes with a whole epoch.

torchdata restored that state as one step from the end, so the next epoch had no batches.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import finish_restored, interrupted


@reproducer(
    report="https://github.com/meta-pytorch/data/issues/1437",
    kind="resuming",
    timeout=30,
    memory="150 MiB",
)
def resume_at_epoch_end(backend: Backend) -> None:
    dataset = Numbered(32)
    options = {"batch_size": 4, "shuffle": True, "seed": backend.seed}
    assert_each_once(interrupted(backend, dataset, after=None, **options)[2], dataset)
    finish_restored(interrupted(backend, dataset, after=4, batch_size=4)[2], dataset)

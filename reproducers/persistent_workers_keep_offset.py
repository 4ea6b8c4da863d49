"""With persistent workers too, the epochs that follow a resumed one are whole.

Each worker has its own copy of the dataset. Hugging Face's kept the restored position in it.
"""

from __future__ import annotations

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch, finish_restored, interrupted


@reproducer(
    report="https://github.com/huggingface/datasets/issues/7447",
    kind="resuming",
    min_workers=1,
    timeout=60,
    memory="300 MiB",
)
def persistent_workers_keep_offset(backend: Backend) -> None:
    dataset = Numbered(32 * backend.workers)
    _, loader, rest = interrupted(backend, dataset, after=4, batch_size=4, persistent_workers=True)
    finish_restored(rest, dataset)
    assert_each_once(epoch(backend, loader, 1), dataset)

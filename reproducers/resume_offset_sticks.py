"""The epochs that follow a resumed one are whole.

LitData kept the restored position, and began every later epoch there too.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch, finish_restored, interrupted


@reproducer(
    report="https://github.com/Lightning-AI/litData/issues/316",
    kind="resuming",
    timeout=30,
    memory="150 MiB",
)
def resume_offset_sticks(backend: Backend) -> None:
    dataset = Numbered(64)
    _, loader, rest = interrupted(backend, dataset, after=4, batch_size=4)
    finish_restored(rest, dataset)
    assert_each_once(epoch(backend, loader, 1), dataset)

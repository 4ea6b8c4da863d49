"""The second and third epochs are as complete as the first.

Keras stopped its queue at the end of an epoch, and nothing started it again. The report needs an
endless dataset for that, and this asks it of a finite one.
"""

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch, plain_and_persistent


@reproducer(
    report="https://github.com/keras-team/keras/issues/20032",
    kind="samples",
    timeout=30,
    memory="100 MiB",
)
def later_epochs_empty(backend: Backend) -> None:
    dataset = Numbered(32)
    for loader in plain_and_persistent(backend, dataset, batch_size=4):
        for number in range(3):
            assert_each_once(epoch(backend, loader, number), dataset)

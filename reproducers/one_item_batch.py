"""A batch of one sample keeps its batch axis.

With workers, Gluon unwrapped any batch of length 1, and a last batch sometimes has that length.
"""

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import as_array, assert_each_once
from loadercheck.fixtures.datasets import Numbered


@reproducer(
    report="https://github.com/apache/mxnet/issues/16994",
    kind="batches",
    timeout=20,
    memory="100 MiB",
)
def one_item_batch(backend: Backend) -> None:
    dataset = Numbered(9)
    for batch in backend.loader(dataset, batch_size=8):
        shape = as_array(batch).shape
        if shape[1:] != (dataset.width,):
            raise WrongData(f"a batch lost its axis: shape {shape}, not (n, {dataset.width})")
    assert_each_once(backend.loader(dataset, batch_size=1), dataset)

"""A shuffled loader gives every sample once, in a new order each epoch.

WebDataset counted epochs in the workers' copies of the dataset, which each epoch threw away.
"""

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import assert_numbers, numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch


@reproducer(
    report="https://github.com/webdataset/webdataset/issues/172",
    kind="randomness",
    timeout=30,
    memory="100 MiB",
)
def shuffle_repeats_each_epoch(backend: Backend) -> None:
    dataset = Numbered(128)
    loader = backend.loader(dataset, batch_size=8, shuffle=True)
    orders = [numbers_of(epoch(backend, loader, number), dataset) for number in range(2)]
    for order in orders:
        assert_numbers(order, range(len(dataset)))
    if orders[0] == orders[1]:
        text = f"two epochs have the same order, which begins {orders[0][:8]}"
        raise WrongData(text, kind="one_order", given="two epochs")

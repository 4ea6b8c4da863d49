"""The warning for ranks that each load everything. test_training.py sees it in real jobs."""

import os
import warnings

import pytest
from specimens import Stream

from loadercheck.loaders.reference import Loader

torch = pytest.importorskip("torch")
data = pytest.importorskip("torch.utils.data")

from torch.testing._internal.distributed.fake_pg import FakeStore  # noqa: E402

from loadercheck.loaders.reference.torch import DataLoader  # noqa: E402

NUMBERS = range(8)


class Config(dict):
    __getattr__ = dict.__getitem__  # Raises KeyError for what a search might ask of it.


class Everything(data.IterableDataset):
    def __init__(self, source=NUMBERS):
        self.source, self.config, self.library = source, Config(), torch.distributed

    def __iter__(self):
        return iter(self.source)


class AsksTheGroup(data.IterableDataset):
    def __iter__(self):
        return iter(NUMBERS[torch.distributed.get_rank() :: 2])


class AsksTheLauncher(data.IterableDataset):
    def __iter__(self):
        return iter(NUMBERS[int(os.environ.get("RANK", 0)) :: 2])


@pytest.fixture(scope="module", autouse=True)
def _two_ranks():
    torch.distributed.init_process_group("fake", FakeStore(), rank=0, world_size=2)
    yield
    torch.distributed.destroy_process_group()


@pytest.mark.parametrize("kind", [Loader, DataLoader])
@pytest.mark.parametrize(
    ("make", "warned"),
    [
        (dict, True),
        (lambda: {"shuffle": True}, True),
        (lambda: {"sampler": data.RandomSampler(NUMBERS)}, True),
        (lambda: {"batch_sampler": data.BatchSampler(NUMBERS, 2, False)}, True),
        (lambda: {"dataset": Everything()}, True),
        (lambda: {"sampler": data.DistributedSampler(NUMBERS)}, False),
        (lambda: {"sampler": NUMBERS[::2]}, False),
        (lambda: {"dataset": AsksTheGroup()}, False),
        (lambda: {"dataset": Everything(AsksTheLauncher())}, False),
    ],
)
def test_a_loader_warns_unless_something_divides_the_data(kind, make, warned):
    with warnings.catch_warnings(record=True, action="always") as caught:
        count = sum(map(len, kind(**{"dataset": NUMBERS, **make()})))
    assert count == (8 if warned else 4)
    assert any("group has 2 ranks" in str(each.message) for each in caught) == warned


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dataset", [NUMBERS, Stream(NUMBERS)])
def test_rank_and_world_size_divide_it(dataset):
    assert len(list(Loader(dataset, rank=0, world_size=2))) == 4

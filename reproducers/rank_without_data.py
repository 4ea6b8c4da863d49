"""Every rank gets a batch, if the dataset has one for each.

WebDataset deals whole files to the ranks. With fewer files than ranks, one rank has nothing and
never takes its step, and the others wait for it forever. This looks for the empty rank.
"""

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch


@reproducer(
    report="https://github.com/webdataset/webdataset/issues/188",
    kind="sharding",
    timeout=60,
    memory="100 MiB",
    remedy="Write at least as many files as ranks times workers, or shard by sample.",
)
def rank_without_data(backend: Backend) -> None:
    dataset, ranks = Numbered(12), 3
    counts = []
    for rank in range(ranks):
        loader = backend.loader(dataset, batch_size=4, rank=rank, world_size=ranks)
        counts.append(len(numbers_of(epoch(backend, loader, 0), dataset)))
    if 0 in counts:
        raise WrongData(f"rank {counts.index(0)} got no data; samples for each rank: {counts}")

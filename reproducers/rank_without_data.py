"""Every rank gets a batch, if the dataset has one for each.

WebDataset deals whole files to the ranks. With fewer files than ranks, one rank has nothing and
never takes its step, and the others wait for it forever. This looks for the empty rank.
"""

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import assert_numbers
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import share_of_each_rank


@reproducer(
    report="https://github.com/webdataset/webdataset/issues/188",
    kind="sharding",
    timeout=60,
    memory="100 MiB",
    remedy="Write at least as many files as ranks times workers, or shard by sample.",
)
def rank_without_data(backend: Backend) -> None:
    shares = share_of_each_rank(backend, Numbered(12), ranks=3, batch_size=4)
    counts = [len(share) for share in shares]
    if 0 in counts:
        raise WrongData(f"rank {counts.index(0)} got no data; samples for each rank: {counts}")
    assert_numbers([number for share in shares for number in share], range(12))

"""Every rank takes the same number of steps, when a last batch can be split to allow it.

Ranks exchange gradients at each step. One that has a step more than the others waits for them
forever. With 65 samples, two ranks and batches of 32, one rank has 33 samples and the other 32.
"""

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import numbers_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.epochs import epoch
from loadercheck.fixtures.ranks import Rank, run_ranks


@reproducer(
    report="https://github.com/dmlc/dgl/issues/2539",
    kind="sharding",
    timeout=60,
    memory="300 MiB",
    remedy="Cut or pad the dataset to a multiple of the number of ranks.",
)
def ranks_take_uneven_steps(backend: Backend) -> None:
    dataset = Numbered(65)

    def train(rank: Rank) -> int:
        loader = backend.loader(dataset, batch_size=32, **rank.options)
        return len(numbers_of(rank.steps(epoch(backend, loader, 0)), dataset))

    shares = run_ranks(train, world_size=2)
    # Padding and dropping make the steps equal too, and have reproducers of their own.
    if not all(0 < share < len(dataset) for share in shares):
        raise WrongData(f"the ranks did not get a share each: they have {shares} samples")

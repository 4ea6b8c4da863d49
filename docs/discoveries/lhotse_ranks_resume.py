"""On one of two ranks, a restored SimpleCutSampler repeats batches."""

from lhotse import CutSet, MonoCut
from lhotse.dataset import SimpleCutSampler

CUTS = CutSet.from_cuts(MonoCut(str(index), 0, 1, 0) for index in range(24))


def sampler():
    return SimpleCutSampler(CUTS, max_cuts=2, world_size=2, rank=0)


def ids(batches):
    return [cut.id for batch in batches for cut in batch]


if __name__ == "__main__":
    first, second = iter(sampler()), sampler()
    got = ids([next(first), next(first)])
    second.load_state_dict(first.state_dict())
    got += ids(second)
    assert got == ids(sampler()), f"expected {ids(sampler())}, got {got}"

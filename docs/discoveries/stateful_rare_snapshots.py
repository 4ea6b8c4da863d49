"""With snapshot_every_n_steps, a state from the epoch after a restored end cannot be loaded."""

from itertools import islice

from torchdata.stateful_dataloader import StatefulDataLoader
from torchdata.stateful_dataloader.sampler import StatefulDistributedSampler


def restored(state=None):
    sampler = StatefulDistributedSampler(range(48), num_replicas=2, rank=0)
    loader = StatefulDataLoader(
        range(48), batch_size=4, sampler=sampler, num_workers=2, snapshot_every_n_steps=3
    )
    if state:
        loader.load_state_dict(state)
    return loader


if __name__ == "__main__":
    first = restored()
    assert len(list(first)) == 6
    second = restored(first.state_dict())
    assert len(list(islice(second, 2))) == 2
    assert len(list(restored(second.state_dict()))) == 4

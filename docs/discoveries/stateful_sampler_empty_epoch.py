"""With StatefulDistributedSampler, a state from an epoch's end makes the next epoch empty."""

from torchdata.stateful_dataloader import StatefulDataLoader
from torchdata.stateful_dataloader.sampler import StatefulDistributedSampler


def build():
    sampler = StatefulDistributedSampler(range(8), num_replicas=2, rank=0)
    return StatefulDataLoader(range(8), batch_size=2, sampler=sampler)


if __name__ == "__main__":
    first, second = build(), build()
    batches = len(list(first))
    second.load_state_dict(first.state_dict())
    second.sampler.set_epoch(1)
    after = len(list(second))
    assert after == batches, f"the epoch after the restore has {after} batches, not {batches}"

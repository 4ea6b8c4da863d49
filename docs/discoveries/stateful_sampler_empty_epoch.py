# /// script
# requires-python = "==3.11.*"
# dependencies = ["torchdata==0.11.0", "numpy==2.4.6", "torch==2.13.0"]
# ///
# 5 samples in batches of 4, 3 ranks, 2 epochs, save at the end of epoch 1.
# Expected what a run gives that is not interrupted. Got: lost 6 (0-4) in epoch 2
from itertools import islice

import numpy as np
from torchdata.stateful_dataloader import StatefulDataLoader
from torchdata.stateful_dataloader.sampler import StatefulDistributedSampler

samples = [np.array([float(index)]) for index in range(5)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def make_loader(rank):
    sampler = StatefulDistributedSampler(samples, 3, rank, False, 0)
    loader = StatefulDataLoader(samples, batch_size=4, sampler=sampler, num_workers=0)
    return loader


def run(rank):
    epochs = []
    loader = make_loader(rank)
    loader.sampler.set_epoch(0)
    batches = iter(loader)
    epochs.append(take(batches))
    state = loader.state_dict()
    loader = make_loader(rank)
    loader.sampler.set_epoch(1)
    loader.load_state_dict(state)
    batches = iter(loader)
    epochs.append(take(batches))
    return epochs


def uninterrupted(rank):
    epochs = []
    loader = make_loader(rank)
    loader.sampler.set_epoch(0)
    batches = iter(loader)
    epochs.append(take(batches))
    loader.sampler.set_epoch(1)
    batches = iter(loader)
    epochs.append(take(batches))
    return epochs


if __name__ == "__main__":
    shares = [run(rank) for rank in range(3)]
    other = [uninterrupted(rank) for rank in range(3)]
    got = sorted(sum([batch for epochs in shares for batch in epochs[1]], []))
    expected = sorted(sum([batch for epochs in other for batch in epochs[1]], []))
    assert got == expected, f"expected {expected}, got {got}"

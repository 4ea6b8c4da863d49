# /// script
# requires-python = "==3.11.*"
# dependencies = ["torchdata==0.11.0", "numpy==2.4.6", "torch==2.13.0"]
# ///
# 48 samples in batches of 4, rare_snapshots, 2 ranks, shuffle, a seed, 2 epochs, save at the end of
# epoch 1, save after batch 2 of epoch 2.
# Expected batches, and no error. Got: StopIteration
from itertools import islice

import numpy as np
import torch
from torchdata.stateful_dataloader import StatefulDataLoader
from torchdata.stateful_dataloader.sampler import StatefulDistributedSampler

samples = [np.array([float(index)]) for index in range(48)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def make_loader(rank):
    generator = torch.Generator().manual_seed(0)
    sampler = StatefulDistributedSampler(samples, 2, rank, True, 0)
    loader = StatefulDataLoader(
        samples,
        batch_size=4,
        snapshot_every_n_steps=3,
        generator=generator,
        sampler=sampler,
        num_workers=2,
    )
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
    epochs.append(take(batches, 2))
    state = loader.state_dict()
    loader = make_loader(rank)
    loader.sampler.set_epoch(1)
    loader.load_state_dict(state)
    iter(loader)
    return epochs


if __name__ == "__main__":
    shares = [run(rank) for rank in range(2)]

# /// script
# requires-python = "==3.11.*"
# dependencies = ["torchdata==0.11.0", "numpy==2.4.6", "torch==2.13.0"]
# ///
# 25 samples in batches of 2, state_before_first_epoch, save after batch 2 of epoch 1, save after
# batch 5 of epoch 1.
# Expected what a run gives that is not interrupted. Got: repeated 10 (0-5) in epoch 1
from itertools import islice

import numpy as np
from torch.utils.data import SequentialSampler, default_collate
from torchdata import nodes


class Fetch:
    def __init__(self, dataset, collate_fn):
        self.dataset, self.collate_fn = (dataset, collate_fn or np.stack)

    def __call__(self, indices):
        return self.collate_fn([self.dataset[index] for index in indices])


samples = [np.array([float(index)]) for index in range(25)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def make_loader():
    batcher = nodes.Batcher(nodes.SamplerWrapper(SequentialSampler(samples)), 2, False)
    fetch = Fetch(samples, default_collate)
    mapper = nodes.ParallelMapper(
        batcher, fetch, 0, method="process", multiprocessing_context="fork"
    )
    loader = nodes.Loader(mapper)
    loader.state_dict()
    return loader


def run():
    epochs = []
    loader = make_loader()
    epochs.append(take(iter(loader), 2))
    state = loader.state_dict()
    loader = make_loader()
    loader.load_state_dict(state)
    epochs[-1] += take(iter(loader), 3)
    state = loader.state_dict()
    loader = make_loader()
    loader.load_state_dict(state)
    epochs[-1] += take(iter(loader))
    return epochs


def uninterrupted():
    epochs = []
    epochs.append(take(iter(make_loader())))
    return epochs


if __name__ == "__main__":
    shares = [run()]
    other = [uninterrupted()]
    got = sorted(sum([batch for epochs in shares for batch in epochs[0]], []))
    expected = sorted(sum([batch for epochs in other for batch in epochs[0]], []))
    assert got == expected, f"expected {expected}, got {got}"

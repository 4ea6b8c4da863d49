# /// script
# requires-python = "==3.11.*"
# dependencies = ["torchdata==0.11.0", "numpy==2.4.6", "torch==2.13.0"]
# ///
# 5 samples in batches of 4, persistent workers, 3 epochs, save at the end of epoch 1, save at the
# end of epoch 2.
# Expected a new draw from random for each sample. Got: draws from random repeat across epochs
import random
from itertools import islice

import numpy as np
from torchdata.stateful_dataloader import StatefulDataLoader


class Samples:
    def __len__(self):
        return 5

    def __getitem__(self, index):
        return np.array([range(5)[index], random.random()])


samples = Samples()


def take(batches, count=None):
    return [[float(sample[1]) for sample in batch] for batch in islice(batches, count)]


def make_loader():
    loader = StatefulDataLoader(samples, batch_size=4, persistent_workers=True, num_workers=2)
    return loader


def run():
    epochs = []
    loader = make_loader()
    batches = iter(loader)
    epochs.append(take(batches))
    state = loader.state_dict()
    loader = make_loader()
    loader.load_state_dict(state)
    batches = iter(loader)
    epochs.append(take(batches))
    state = loader.state_dict()
    loader = make_loader()
    loader.load_state_dict(state)
    batches = iter(loader)
    epochs.append(take(batches))
    return epochs


if __name__ == "__main__":
    shares = [run()]
    draws = [draw for epochs in shares for epoch in epochs for draw in sum(epoch, [])]
    repeats = len(draws) - len(set(draws))
    assert not repeats, f"expected a new draw from random for each sample, got {repeats} repeats"

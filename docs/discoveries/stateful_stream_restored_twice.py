# /// script
# requires-python = "==3.11.*"
# dependencies = ["torchdata==0.11.0", "numpy==2.4.6", "torch==2.13.0"]
# ///
# 25 samples in batches of 4, stream, 2 epochs, save after batch 1 of epoch 1, save after batch 2 of
# epoch 1, save after batch 5 of epoch 1.
# Expected batches, and no error. Got: StopIteration
from itertools import islice

import numpy as np
from torch.utils.data import IterableDataset, get_worker_info
from torchdata.stateful_dataloader import StatefulDataLoader


class Divided:
    def __init__(self, samples, get_worker_info):
        self.samples, self.get_worker_info = (samples, get_worker_info)

    def set_epoch(self, epoch):
        if hasattr(self.samples, "set_epoch"):
            self.samples.set_epoch(epoch)

    def __iter__(self):
        if (worker := self.get_worker_info()) is None:
            return iter(self.samples)
        return islice(self.samples, worker.id, None, worker.num_workers)


class Samples(IterableDataset):
    def __init__(self, samples):
        self.samples = samples

    def set_epoch(self, epoch):
        if hasattr(self.samples, "set_epoch"):
            self.samples.set_epoch(epoch)

    def __iter__(self):
        return iter(self.samples)


samples = [np.array([float(index)]) for index in range(25)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def make_loader():
    samples_2 = Samples(Divided(samples, get_worker_info))
    return StatefulDataLoader(samples_2, batch_size=4, num_workers=0)


def run():
    epochs = []
    loader = make_loader()
    batches = iter(loader)
    epochs.append(take(batches, 1))
    state = loader.state_dict()
    loader = make_loader()
    loader.load_state_dict(state)
    batches = iter(loader)
    epochs[-1] += take(batches, 1)
    state = loader.state_dict()
    loader = make_loader()
    loader.load_state_dict(state)
    batches = iter(loader)
    epochs[-1] += take(batches, 3)
    state = loader.state_dict()
    loader = make_loader()
    loader.load_state_dict(state)
    iter(loader)
    return epochs


if __name__ == "__main__":
    shares = [run()]

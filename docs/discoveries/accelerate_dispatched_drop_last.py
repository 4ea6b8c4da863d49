# /// script
# requires-python = "==3.11.*"
# dependencies = ["torchdata==0.11.0", "numpy==2.4.6", "accelerate==1.16.0", "torch==2.13.0"]
# ///
# 2 samples in batches of 4, stream, a seed, drop_last, 2 epochs, break after batch 2 of epoch 1.
# Expected batches, and no error. Got: ValueError: Batch does not contain any data (`None`). At the
# end of all iterable data available before expected stop iteration.
import os

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
from itertools import islice

import accelerate
import numpy as np
from torch.utils.data import DataLoader, IterableDataset, get_worker_info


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


samples = [np.array([float(index)]) for index in range(2)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def make_loader():
    samples_2 = Samples(Divided(samples, get_worker_info))
    configuration = accelerate.DataLoaderConfiguration(use_stateful_dataloader=True)
    accelerator = accelerate.Accelerator(cpu=True, dataloader_config=configuration)
    accelerate.utils.set_seed(0)
    loader = DataLoader(samples_2, batch_size=4, drop_last=True, num_workers=0)
    return accelerator.prepare(loader)


def run():
    epochs = []
    loader = make_loader()
    loader.set_epoch(0)
    batches = iter(loader)
    epochs.append(take(batches, 2))
    return epochs


if __name__ == "__main__":
    shares = [run()]

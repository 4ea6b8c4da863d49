# /// script
# requires-python = "==3.11.*"
# dependencies = ["torchdata==0.11.0", "numpy==2.4.6", "accelerate==1.16.0", "torch==2.13.0"]
# ///
# 48 samples in batches of 4, batches_by_index, a seed.
# Expected batches, and no error. Got: TypeError: accelerate.data_loader.DataLoaderShard() got
# multiple values for keyword argument 'batch_size'
import os

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
from itertools import islice

import accelerate
import numpy as np
from torch.utils import data
from torch.utils.data import DataLoader


class ReadsBatches(data.Dataset):
    def __init__(self, samples):
        self.samples = samples

    def __len__(self):
        return len(self.samples)

    def __getitem__(self, indices):
        return np.stack([self.samples[index] for index in indices])


samples = [np.array([float(index)]) for index in range(48)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def run():
    epochs = []
    sampler = data.BatchSampler(data.SequentialSampler(samples), 4, False)
    batches = ReadsBatches(samples)
    configuration = accelerate.DataLoaderConfiguration(use_stateful_dataloader=True)
    accelerator = accelerate.Accelerator(cpu=True, dataloader_config=configuration)
    accelerate.utils.set_seed(0)
    loader = DataLoader(batches, batch_size=None, sampler=sampler, num_workers=0)
    accelerator.prepare(loader)
    return epochs


if __name__ == "__main__":
    shares = [run()]

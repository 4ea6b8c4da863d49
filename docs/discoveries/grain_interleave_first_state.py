# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy==2.4.6", "grain==0.2.19"]
# ///
# 25 samples in batches of 4, interleave, save at the start of epoch 1.
# Expected batches, and no error. Got: IndexError: list index out of range
from itertools import islice

import grain
import numpy as np

samples = [np.array([float(index)]) for index in range(25)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def run():
    epochs = []
    dataset = grain.MapDataset.source(samples).batch(batch_size=4, drop_remainder=False)
    options = grain.ReadOptions(num_threads=0, prefetch_buffer_size=0)
    dataset = dataset.to_iter_dataset(options)
    dataset = grain.experimental.InterleaveIterDataset([dataset, dataset], cycle_length=2)
    options = grain.MultiprocessingOptions(2, per_worker_buffer_size=1)
    batches = iter(dataset.mp_prefetch(options, worker_init_fn=None))
    epochs.append([])
    state = batches.get_state()
    dataset = grain.MapDataset.source(samples).batch(batch_size=4, drop_remainder=False)
    options = grain.ReadOptions(num_threads=0, prefetch_buffer_size=0)
    dataset = dataset.to_iter_dataset(options)
    dataset = grain.experimental.InterleaveIterDataset([dataset, dataset], cycle_length=2)
    options = grain.MultiprocessingOptions(2, per_worker_buffer_size=1)
    batches = iter(dataset.mp_prefetch(options, worker_init_fn=None))
    batches.set_state(state)
    epochs[-1] += take(batches)
    return epochs


if __name__ == "__main__":
    shares = [run()]

# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy==2.4.6", "grain==0.2.19"]
# ///
# 48 samples in batches of 4, sequential_slice, 2 ranks, a seed.
# Expected each sample. Got: repeated 48 (0-47) in epoch 1
from collections import Counter
from itertools import islice

import grain
import numpy as np

samples = [np.array([float(index)]) for index in range(48)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def run(rank):
    epochs = []
    dataset = grain.MapDataset.source(samples)[rank::2]
    dataset = dataset.batch(batch_size=4, drop_remainder=False)
    options = grain.ReadOptions(num_threads=0, prefetch_buffer_size=0)
    dataset = dataset.to_iter_dataset(options)
    options = grain.MultiprocessingOptions(2, per_worker_buffer_size=1)
    dataset = dataset.mp_prefetch(options, worker_init_fn=None, sequential_slice=True)
    epochs.append(take(iter(dataset)))
    return epochs


if __name__ == "__main__":
    shares = [run(rank) for rank in range(2)]
    got = sorted(sum([batch for epochs in shares for batch in epochs[0]], []))
    expected = Counter(range(48))
    lost, repeated = list((expected - Counter(got)).elements()), Counter(got) - expected
    assert not lost and not repeated, (
        f"expected each sample, got lost {lost}, repeated {list(repeated)}"
    )

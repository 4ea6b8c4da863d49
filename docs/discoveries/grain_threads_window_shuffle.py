# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy==2.4.6", "grain==0.2.19"]
# ///
# 25 samples in batches of 4, shuffle_in_windows_by_index.
# Expected each sample. Got: lost 1 (24), repeated 1 (1) in epoch 1
from collections import Counter
from itertools import islice

import grain
import numpy as np
from grain import experimental

samples = [np.array([float(index)]) for index in range(25)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def run():
    epochs = []
    dataset = grain.MapDataset.source(samples)
    dataset = experimental.WindowShuffleMapDataset(dataset, window_size=4, seed=0)
    dataset = dataset.to_iter_dataset(grain.ReadOptions(0))
    dataset = dataset.batch(batch_size=4, drop_remainder=False)
    dataset = grain.experimental.ThreadPrefetchIterDataset(dataset, prefetch_buffer_size=0)
    epochs.append(take(iter(dataset)))
    return epochs


if __name__ == "__main__":
    shares = [run()]
    got = sorted(sum([batch for epochs in shares for batch in epochs[0]], []))
    expected = Counter(range(25))
    lost, repeated = list((expected - Counter(got)).elements()), Counter(got) - expected
    assert not lost and not repeated, (
        f"expected each sample, got lost {lost}, repeated {list(repeated)}"
    )

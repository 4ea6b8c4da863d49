# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy==2.4.6", "torch==2.13.0", "litdata==0.2.78"]
# ///
# 48 samples in batches of 4, combined_by_schedule, shuffle, a seed, 2 epochs, save at the end of
# epoch 1, save after batch 2 of epoch 2.
# Expected what a run gives that is not interrupted. Got: lost 96 (0-47) in epoch 2
import os
import tempfile
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import litdata
import numpy as np
from litdata import StreamingDataLoader, StreamingDataset
from litdata.streaming import Cache

_ONE_WRITER = {
    "DATA_OPTIMIZER_GLOBAL_RANK": "0",
    "DATA_OPTIMIZER_NUM_WORKERS": "1",
    "DATA_OPTIMIZER_NUM_NODES": "1",
}


def _write(folder, shards):
    with patch.dict(os.environ, _ONE_WRITER):
        chunks = Cache(str(folder), chunk_size=len(shards[0]))
        for index in range(sum(map(len, shards))):
            chunks[index] = index
        chunks.done()
        chunks.merge()


folder = Path(tempfile.mkdtemp())
_write(folder, [range(48)])


class Lookup:
    def __init__(self, dataset, field=None):
        self.dataset, self.field = (dataset, field)

    def __call__(self, record):
        return self.dataset[int(record if self.field is None else record[self.field])]


class Samples(StreamingDataset):
    def __init__(self, dataset, **settings):
        super().__init__(**settings)
        self.lookup = Lookup(dataset)

    def __getitem__(self, index):
        return self.lookup(super().__getitem__(index))


samples = [np.array([float(index)]) for index in range(48)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def make_loader():
    samples_2 = Samples(samples, input_dir=str(folder), seed=0)
    schedule = litdata.WeightSchedule.linear([(0, [0.7, 0.3]), (10, [0.3, 0.7])])
    samples_3 = Samples(samples, input_dir=str(folder), seed=0)
    dataset = litdata.CombinedStreamingDataset(
        [samples_2, samples_3], weight_schedule=schedule, exhaustion_policy="redistribute"
    )
    loader = StreamingDataLoader(
        dataset, num_workers=0, multiprocessing_context=None, batch_size=4, shuffle=True
    )
    return loader


def run():
    epochs = []
    loader = make_loader()
    epochs.append(take(iter(loader)))
    state = loader.state_dict()
    loader = make_loader()
    loader.load_state_dict(state)
    epochs.append(take(iter(loader), 2))
    state = loader.state_dict()
    loader = make_loader()
    loader.load_state_dict(state)
    iter(loader)
    return epochs


def uninterrupted():
    epochs = []
    loader = make_loader()
    epochs.append(take(iter(loader)))
    epochs.append(take(iter(loader)))
    return epochs


if __name__ == "__main__":
    shares = [run()]
    other = [uninterrupted()]
    got = sorted(sum([batch for epochs in shares for batch in epochs[1]], []))
    expected = sorted(sum([batch for epochs in other for batch in epochs[1]], []))
    assert got == expected, f"expected {expected}, got {got}"

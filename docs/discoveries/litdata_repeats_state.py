# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy==2.4.6", "torch==2.13.0", "litdata==0.2.78"]
# ///
# 48 samples in batches of 4, combined_with_repeats, 2 ranks, shuffle, a seed, 2 epochs, save at the
# end of epoch 1, save after batch 2 of epoch 2.
# Expected batches, and no error. Got: ValueError: The provided `num_samples_yielded` state is
# greater than the dataset length. Found `48` instead of `24`.
import os

os.environ.update(WORLD_SIZE="2", MASTER_ADDR="127.0.0.1", GLOO_SOCKET_IFNAME="lo")
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import litdata
import numpy as np
import torch
from litdata import StreamingDataLoader, StreamingDataset
from litdata.streaming import Cache

_ONE_WRITER = {
    "DATA_OPTIMIZER_GLOBAL_RANK": "0",
    "DATA_OPTIMIZER_NUM_WORKERS": "1",
    "DATA_OPTIMIZER_NUM_NODES": "1",
}


def write(folder, shards, record=int):
    with patch.dict(os.environ, _ONE_WRITER):
        chunks = Cache(str(folder), chunk_size=len(shards[0]))
        for index in range(sum(map(len, shards))):
            chunks[index] = record(index)
        chunks.done()
        chunks.merge()


folder = Path(tempfile.mkdtemp())
write(folder, [range(0, 48, 2), range(1, 48, 2)])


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


def make_loader(rank):
    samples_2 = Samples(samples, input_dir=str(folder), seed=0)
    samples_3 = Samples(samples, input_dir=str(folder), seed=0)
    dataset = litdata.CombinedStreamingDataset(
        {"a": samples_2, "b": samples_3},
        weights={"a": 0.6, "b": 0.4},
        exhaustion_policy={"a": "reshuffle_on_repeat", "b": "redistribute"},
        max_repeats={"a": 1},
    )
    loader = StreamingDataLoader(
        dataset, num_workers=0, multiprocessing_context=None, batch_size=4, shuffle=True
    )
    return loader


def run(rank):
    epochs = []
    loader = make_loader(rank)
    epochs.append(take(iter(loader)))
    state = loader.state_dict()
    loader = make_loader(rank)
    loader.load_state_dict(state)
    epochs.append(take(iter(loader), 2))
    return epochs


def launch(run, store, rank):
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank))
    torch.distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    return run(rank)


def on_ranks(run):
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        return list(pool.map(partial(launch, run, tempfile.mktemp()), range(2)))


if __name__ == "__main__":
    shares = on_ranks(run)

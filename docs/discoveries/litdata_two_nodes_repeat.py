# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy==2.4.6", "torch==2.13.0", "litdata==0.2.78"]
# ///
# 25 samples in batches of 4, two_nodes, 2 ranks, shuffle, 2 epochs.
# Expected each sample. Got: lost 1 (12), repeated 12 (0-11) in epoch 2
import os

os.environ.update(NNODES="2", WORLD_SIZE="2", MASTER_ADDR="127.0.0.1", GLOO_SOCKET_IFNAME="lo")
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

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
write(folder, [range(0, 25, 2), range(1, 25, 2)])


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


samples = [np.array([float(index)]) for index in range(25)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def make_loader(rank):
    samples_2 = Samples(samples, input_dir=str(folder))
    loader = StreamingDataLoader(
        samples_2, num_workers=0, multiprocessing_context=None, batch_size=4, shuffle=True
    )
    return loader


def run(rank):
    epochs = []
    loader = make_loader(rank)
    epochs.append(take(iter(loader)))
    epochs.append(take(iter(loader)))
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
    got = sorted(sum([batch for epochs in shares for batch in epochs[1]], []))
    expected = Counter(range(25))
    lost, repeated = list((expected - Counter(got)).elements()), Counter(got) - expected
    assert not lost and not repeated, (
        f"expected each sample, got lost {lost}, repeated {list(repeated)}"
    )

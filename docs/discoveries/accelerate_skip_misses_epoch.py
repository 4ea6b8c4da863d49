# /// script
# requires-python = "==3.11.*"
# dependencies = ["torchdata==0.11.0", "numpy==2.4.6", "accelerate==1.16.0", "torch==2.13.0"]
# ///
# 40 samples in batches of 4, skip_no_batches, 2 ranks, sampler, 2 epochs.
# Expected no sample that this epoch leaves out. Got: epoch 2 has 7 samples that it leaves out: 1,
# 6, 11, 16, 21, 31, 36
import os

os.environ.update(
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    WORLD_SIZE="2",
    MASTER_ADDR="127.0.0.1",
    GLOO_SOCKET_IFNAME="lo",
)
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from multiprocessing import get_context

import accelerate
import numpy as np
import torch
from torch.utils.data import DataLoader

_PERIOD = 5


def is_left_out(index, epoch):
    return index % _PERIOD == epoch % _PERIOD


class EpochSampler:
    def __init__(self, indices):
        self.indices, self.epoch = (indices, 0)

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __len__(self):
        return len(list(iter(self)))

    def __iter__(self):
        return iter([index for index in self.indices if not is_left_out(index, self.epoch)])


samples = [np.array([float(index)]) for index in range(40)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def make_loader(rank):
    sampler = EpochSampler(
        [
            39,
            38,
            37,
            36,
            34,
            33,
            32,
            31,
            30,
            29,
            28,
            27,
            25,
            24,
            23,
            22,
            21,
            20,
            19,
            18,
            16,
            15,
            14,
            13,
            12,
            11,
            10,
            9,
            7,
            6,
            5,
            4,
            3,
            2,
            1,
            0,
        ]
    )
    configuration = accelerate.DataLoaderConfiguration(use_stateful_dataloader=True)
    accelerator = accelerate.Accelerator(cpu=True, dataloader_config=configuration)
    loader = DataLoader(samples, batch_size=4, sampler=sampler, num_workers=0)
    shard = accelerate.skip_first_batches(accelerator.prepare(loader), 0)
    return shard


def run(rank):
    epochs = []
    loader = make_loader(rank)
    loader.set_epoch(0)
    epochs.append(take(iter(loader)))
    loader.set_epoch(1)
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
    stale = [index for index in got if is_left_out(index, 1)]
    assert not stale, f"expected no sample that this epoch leaves out, got {stale}"

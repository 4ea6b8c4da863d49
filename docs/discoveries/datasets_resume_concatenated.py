# /// script
# requires-python = "==3.11.*"
# dependencies = ["torchdata==0.11.0", "numpy==2.4.6", "datasets==5.2.0", "torch==2.13.0"]
# ///
# 25 samples in batches of 2, shard_then_concatenate, 2 epochs, save after batch 2 of epoch 1, save
# after batch 5 of epoch 1.
# Expected batches, and no error. Got: IndexError: Caught IndexError in DataLoader worker process 0.
import os

os.environ.update(
    HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1", HF_DATASETS_DISABLE_PROGRESS_BARS="1"
)
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import datasets
import numpy as np
from torch.utils.data import default_collate
from torchdata.stateful_dataloader import StatefulDataLoader


def _write(folder, shards):
    indices = np.arange(sum(map(len, shards)))
    datasets.Dataset.from_dict({"index": indices}).save_to_disk(str(folder))


folder = Path(tempfile.mkdtemp())
_write(folder, [range(25)])


class Lookup:
    def __init__(self, dataset, field=None):
        self.dataset, self.field = (dataset, field)

    def __call__(self, record):
        return self.dataset[int(record if self.field is None else record[self.field])]


class SampleOfRow(Lookup):
    def __call__(self, row):
        return {"sample": super().__call__(row)}


def _samples(rows, lookup, collate_fn):
    return collate_fn([lookup(row)["sample"] for row in rows])


samples = [np.array([float(index)]) for index in range(25)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def make_loader():
    dataset = datasets.load_from_disk(str(folder)).to_iterable_dataset(num_shards=2)
    dataset_2 = dataset.shard(2, 0)
    dataset = dataset.shard(2, 1)
    dataset = datasets.concatenate_datasets([dataset_2, dataset])
    row = SampleOfRow(samples, "index")
    loader = StatefulDataLoader(
        dataset,
        collate_fn=partial(_samples, lookup=row, collate_fn=default_collate),
        num_workers=2,
        multiprocessing_context="fork",
        batch_size=2,
    )
    return loader


def run():
    epochs = []
    loader = make_loader()
    loader.dataset.set_epoch(0)
    batches = iter(loader)
    epochs.append(take(batches, 2))
    state = loader.state_dict()
    state["_iterator_finished"]
    loader = make_loader()
    loader.dataset.set_epoch(0)
    loader.load_state_dict(state)
    loader.dataset.set_epoch(0)
    batches = iter(loader)
    epochs[-1] += take(batches, 3)
    return epochs


if __name__ == "__main__":
    shares = [run()]

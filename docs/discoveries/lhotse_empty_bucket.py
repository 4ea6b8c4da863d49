# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy==2.4.6", "urllib3==2.8.1", "torch==2.13.0", "lhotse==1.33.0"]
# ///
# 25 samples in batches of 4, unsynchronized_buckets.
# Expected each sample. Got: lost 1 (24) in epoch 1
import tempfile
from collections import Counter
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
from lhotse import CutSet, MonoCut
from lhotse.dataset import DynamicCutSampler, sampling
from torch.utils.data import DataLoader, default_collate


def _write(folder, shards):
    cuts = (MonoCut(str(index), 0, duration=1 + index % 3, channel=0) for index in shards[0])
    CutSet.from_cuts(cuts).to_file(folder / "cuts.jsonl")


folder = Path(tempfile.mkdtemp())
_write(folder, [range(25)])


class Lookup:
    def __init__(self, dataset, field=None):
        self.dataset, self.field = (dataset, field)

    def __call__(self, record):
        return self.dataset[int(record if self.field is None else record[self.field])]


class Batches:
    def __init__(self, sources, collate_fn):
        self.lookups, self.collate_fn = (list(map(Lookup, sources)), collate_fn)

    def __getitem__(self, cuts):
        if isinstance(cuts, tuple):
            cuts = cuts[0]
        ids = [cut.id.partition("_")[0].rpartition("/") for cut in cuts]
        return self.collate_fn([self.lookups[int(source or 0)](index) for source, _, index in ids])


class Loader(DataLoader):
    ended = False

    def __iter__(self):
        self.ended = False
        return chain(super().__iter__(), iter(partial(setattr, self, "ended", True), None))


samples = [np.array([float(index)]) for index in range(25)]


def take(batches, count=None):
    return [[int(sample[0]) for sample in batch] for batch in islice(batches, count)]


def make_loader():
    sets = CutSet.from_jsonl_lazy(f"{folder}/cuts.jsonl")
    batches = Batches([samples], default_collate)
    DynamicCutSampler(sets, max_cuts=4, shuffle=False, drop_last=False, seed=0)
    sampler = sampling.DynamicBucketingSampler(
        sets,
        num_buckets=2,
        max_duration=8,
        sync_buckets=False,
        max_cuts=4,
        shuffle=False,
        drop_last=False,
        seed=0,
    )
    loader = Loader(
        batches, batch_size=None, sampler=sampler, num_workers=0, multiprocessing_context=None
    )
    return loader


def run():
    epochs = []
    loader = make_loader()
    loader.sampler.set_epoch(0)
    epochs.append(take(iter(loader)))
    return epochs


if __name__ == "__main__":
    shares = [run()]
    got = sorted(sum([batch for epochs in shares for batch in epochs[0]], []))
    expected = Counter(range(25))
    lost, repeated = list((expected - Counter(got)).elements()), Counter(got) - expected
    assert not lost and not repeated, (
        f"expected each sample, got lost {lost}, repeated {list(repeated)}"
    )

"""Loaders, streams and distributed jobs as users write them with torch."""

import itertools
import os
import random
import threading

import numpy as np
import torch
import torch.distributed as dist
from torch.utils.data import (
    DataLoader,
    Dataset,
    DistributedSampler,
    IterableDataset,
    WeightedRandomSampler,
    get_worker_info,
)


class Rows(IterableDataset):
    def __init__(self, count=240):
        self.count = count

    def order(self):
        return range(self.count)

    def share(self, rows):
        info = get_worker_info()
        return itertools.islice(rows, info.id, None, info.num_workers) if info else rows

    def sample(self, row):
        return {"features": torch.rand(3) + row, "label": row % 7, "id": row}

    def __iter__(self):
        return map(self.sample, self.share(self.order()))


class Undivided(Rows):
    def share(self, rows):
        return rows


class UndividedWithNoId(Undivided):
    def sample(self, row):
        return torch.rand(3) + row


class EachShufflesItsOwn(Rows):
    def order(self):
        return random.sample(range(self.count), self.count)


class SharesAShuffleBuffer(Rows):
    """Healthy: the generator that the workers share only orders the rows."""

    def order(self):
        generator, rows = random.Random(0), list(range(self.count))
        while rows:
            yield rows.pop(generator.randrange(len(rows)))


class NoiseByWorker(Rows):
    def __iter__(self):
        info = get_worker_info()
        generator = np.random.default_rng(info.seed if info else 0)
        return ((generator.random(3), row) for row in self.share(self.order()))


class CopiedNoise(Rows):
    def __init__(self):
        super().__init__()
        self.noise = np.random.default_rng(0)

    def sample(self, row):
        return self.noise.random(3) + row, row


class Endless(Rows):
    def order(self):
        return itertools.count()


class EndlessAndUndivided(Undivided, Endless):
    pass


class Remembers(Endless):
    history = []  # noqa: RUF012

    def sample(self, row):
        self.history.append(np.ones(2048))
        return row


class ByRank(Rows):
    def order(self):
        return range(self.count)[dist.get_rank() :: dist.get_world_size()]


def by_rank_with_a_row_over():
    return DataLoader(ByRank(241), batch_size=4, num_workers=2)


def by_rank_with_one_seed():
    torch.manual_seed(0)
    return ByRank()


class Jittered(Dataset):
    def __len__(self):
        return 256

    def __getitem__(self, index):
        return np.random.normal(index, size=3), index


class SeededByItsWorker(Jittered):
    generator = None

    def __getitem__(self, index):
        return self.generator.random(3), index


def give_a_generator(worker):
    info = get_worker_info()
    info.dataset.generator = np.random.default_rng(info.seed)


def seed_by_id(worker):
    np.random.seed(worker)


BATCHES = []


def collate_and_keep(samples):
    BATCHES.append(np.ones(20_000))
    return len(samples)


class OneShuffle:
    def __iter__(self):
        return iter(np.random.default_rng(0).permutation(256).tolist())


def loader(**options):
    return DataLoader(Jittered(), 8, **{"num_workers": 2, **options})


ready = loader(shuffle=True, persistent_workers=True)


def loader_that_seeds():
    return DataLoader(SeededByItsWorker(), 8, num_workers=2, worker_init_fn=give_a_generator)


def loader_that_weighs():
    return loader(sampler=WeightedRandomSampler([1.0] * 256, 256))


def loader_seeded_by_id():
    return loader(worker_init_fn=seed_by_id)


def persistent_loader_seeded_by_id():
    return loader(worker_init_fn=seed_by_id, persistent_workers=True)


def loader_that_keeps():
    return loader(collate_fn=collate_and_keep)


def loader_with_one_shuffle():
    return loader(sampler=OneShuffle())


def distributed_loader():
    return loader(sampler=DistributedSampler(Jittered()))


def distributed_loader_seeded_by_rank():
    return loader(sampler=DistributedSampler(Jittered(), seed=int(os.environ["RANK"])))


def splits():
    return {"train": loader_seeded_by_id(), "val": Jittered(), "classes": 10}


class HoldsALock(Jittered):
    def __init__(self):
        self.lock = threading.Lock()
        self.lock.acquire()
        self.parent = os.getpid()

    def __getitem__(self, index):
        if os.getpid() != self.parent:
            self.lock.acquire()
        return index

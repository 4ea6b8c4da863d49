"""Datasets written for torch, which a spawned worker can import."""

import random

import numpy as np
import torch
from torch.utils.data import Dataset, IterableDataset, get_worker_info


class Augmented:
    def __init__(self, length):
        self.length, self.generator = length, torch.Generator()

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        return {
            "large": torch.full((3, 64, 64), float(index)),
            "draws": torch.cat(
                [torch.rand(1, dtype=torch.float64, generator=g) for g in (None, self.generator)]
            ),
            "threads": torch.get_num_threads(),
        }


class SeedsLazily:
    def __init__(self, length):
        self.length, self.generator = length, None

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        self.generator = self.generator or random.Random(get_worker_info().seed)
        return self.generator.random()


class DividesItself(IterableDataset):
    """Divides itself among workers in the way that torch's documentation shows."""

    def __iter__(self):
        info = get_worker_info()
        first, step = (0, 1) if info is None else (info.id, info.num_workers)
        return iter(range(first, 11, step))


def draws():
    return [random.random(), np.random.rand(), torch.rand(()).item()]


class Drawing(Dataset):
    """Each sample holds its index, a draw from each global generator, and its worker's details."""

    def __init__(self, length):
        self.length = length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        info = get_worker_info()
        who = [0, 0, 0] if info is None else [info.id, info.num_workers, info.seed]
        assert info is None or info.dataset is self
        return int(index), draws(), who


class UnevenShares(IterableDataset):
    """Worker `n` yields `4 * n + 5` samples, in an order from a global generator."""

    def __iter__(self):
        info = get_worker_info()
        worker = 0 if info is None else info.id
        order = torch.randperm(4 * worker + 5).tolist()
        return ((100 * worker + number, draws()) for number in order)


def seed_by_worker(worker):
    random.seed(worker)


def double(number):
    return 2 * number

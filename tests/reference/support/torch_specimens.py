"""Datasets written for torch, which a spawned worker can import."""

import torch
from torch.utils.data import IterableDataset, get_worker_info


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


class DividesItself(IterableDataset):
    """Divides itself among workers in the way that torch's documentation shows."""

    def __iter__(self):
        info = get_worker_info()
        first, step = (0, 1) if info is None else (info.id, info.num_workers)
        return iter(range(first, 11, step))

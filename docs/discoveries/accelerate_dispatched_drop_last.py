"""With drop_last, a dispatched stream that is shorter than one step raises a TypeError.

torchrun --standalone --nproc-per-node 2 accelerate_dispatched_drop_last.py
"""

import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader, IterableDataset


class Stream(IterableDataset):
    def __iter__(self):
        return iter(torch.arange(4))  # One batch, for two ranks.


if __name__ == "__main__":
    loader = Accelerator(cpu=True).prepare(DataLoader(Stream(), batch_size=4, drop_last=True))
    print(list(loader))

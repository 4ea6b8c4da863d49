"""Each loader leaves its pickled dataset in /dev/shm until the program ends."""

import gc
import os

from spdl.dataloader import get_pytorch_dataloader

if __name__ == "__main__":
    before = set(os.listdir("/dev/shm"))
    for _ in range(5):
        list(get_pytorch_dataloader(list(range(8)), 4, multiprocessing_context="fork"))
    gc.collect()
    left = set(os.listdir("/dev/shm")) - before
    assert not left, f"five loaders have gone, and {len(left)} of their files are still there"

"""Each break out of a DataLoader leaves its workers running."""

import gc
import multiprocessing

import numpy as np
from paddle.io import DataLoader

if __name__ == "__main__":
    loader = DataLoader(np.zeros((256, 4)), batch_size=4, num_workers=2)
    counts = []
    for _ in range(4):
        next(iter(loader))
        gc.collect()
        counts.append(len(multiprocessing.active_children()))
    assert counts[-1] <= counts[0], f"worker processes after each break: {counts}"

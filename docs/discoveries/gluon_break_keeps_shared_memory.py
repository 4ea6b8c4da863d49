"""Each break out of a DataLoader leaves the prefetched batches open in its workers."""

import multiprocessing
import os
import time

import numpy as np
from mxnet.gluon.data import DataLoader


def descriptors() -> int:
    workers = multiprocessing.active_children()
    return sum(len(os.listdir(f"/proc/{worker.pid}/fd")) for worker in workers)


if __name__ == "__main__":
    loader = DataLoader(np.zeros((64, 1024)), batch_size=4, num_workers=2)
    counts = []
    for _ in range(8):
        next(iter(loader))
        time.sleep(0.5)
        counts.append(descriptors())
    assert counts[-1] <= counts[2], f"descriptors in the workers, after each break: {counts}"

"""The workers of a DataLoader draw the same numbers from NumPy's global generator."""

import time

import numpy as np
from mxnet.gluon.data import DataLoader, SimpleDataset


def augment(sample: int) -> float:
    time.sleep(0.05)  # So that both workers get a share.
    return np.random.random()


if __name__ == "__main__":
    loader = DataLoader(SimpleDataset(range(32)).transform(augment), batch_size=4, num_workers=2)
    draws = {draw for batch in loader for draw in batch.asnumpy()}
    assert len(draws) == 32, f"{len(draws)} distinct draws for 32 samples"

"""With persistent workers, the first epoch of an IterableDataset never ends."""

import faulthandler

import numpy as np
from paddle import io


class Numbers(io.IterableDataset):
    def __iter__(self):
        return (np.array([number]) for number in range(24))


if __name__ == "__main__":
    faulthandler.dump_traceback_later(60, exit=True)
    loader = io.DataLoader(Numbers(), batch_size=4, num_workers=2, persistent_workers=True)
    print(f"the epoch has {sum(1 for _ in loader)} batches")

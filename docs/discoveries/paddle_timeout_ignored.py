"""A DataLoader with a timeout of 1 s waits 10 s for a batch, and raises nothing."""

import time

from paddle.io import DataLoader, Dataset


class Samples(Dataset):
    def __len__(self) -> int:
        return 4

    def __getitem__(self, index: int) -> int:
        time.sleep(10 if index == 0 else 0)
        return index


if __name__ == "__main__":
    list(DataLoader(Samples(), num_workers=2, timeout=1))
    raise SystemExit("a sample took 10 s, and a timeout of 1 s was not raised")

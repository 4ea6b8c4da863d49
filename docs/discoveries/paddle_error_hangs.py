"""With no workers, an exception from __getitem__ is printed, and the caller waits."""

import faulthandler

from paddle.io import DataLoader, Dataset


class Samples(Dataset):
    def __len__(self) -> int:
        return 16

    def __getitem__(self, index: int) -> int:
        if index == 5:
            raise ValueError("bad record")
        return index


if __name__ == "__main__":
    faulthandler.dump_traceback_later(10, exit=True)  # The wait is in native code.
    list(DataLoader(Samples(), batch_size=4))

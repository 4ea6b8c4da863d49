"""A StopIteration from __getitem__ ends the epoch early, with no error."""

from torch.utils.data import DataLoader, Dataset


class Samples(Dataset):
    def __len__(self) -> int:
        return 64

    def __getitem__(self, index: int) -> int:
        return next(iter([])) if index == 21 else index


if __name__ == "__main__":
    count = sum(map(len, DataLoader(Samples(), batch_size=4, num_workers=2)))
    assert count == 64, f"the epoch ended with no error after {count} of 64 samples"

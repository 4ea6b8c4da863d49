"""An unpicklable exception from an IterableDataset loses a worker's samples, and is not raised."""

from typing import Iterator

from torch.utils.data import DataLoader, IterableDataset


class Samples(IterableDataset):
    def __iter__(self) -> Iterator[int]:
        class NativeError(Exception):
            pass

        yield from range(20)
        raise NativeError("bad record")


if __name__ == "__main__":
    count = sum(map(len, DataLoader(Samples(), batch_size=4, num_workers=1)))
    raise SystemExit(f"the epoch ended with no error after {count} samples")

"""The error for a timeout reaches the caller only when the stuck sample has returned."""

import time

from spdl.dataloader import get_pytorch_dataloader


class Samples:
    def __len__(self) -> int:
        return 4

    def __getitem__(self, index: int) -> int:
        time.sleep(20 if index == 0 else 0)
        return index


if __name__ == "__main__":
    loader = get_pytorch_dataloader(Samples(), num_workers=2, timeout=1, in_order=True)
    started = time.monotonic()
    try:
        list(loader)
    except TimeoutError:
        waited = time.monotonic() - started
        assert waited < 10, f"a timeout of 1 s was raised after {waited:.0f} s"

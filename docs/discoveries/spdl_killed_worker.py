"""When a worker is killed, the rest of the epoch is skipped and no error is raised."""

import os
import signal

from spdl.dataloader import get_pytorch_dataloader


class Samples:
    def __len__(self) -> int:
        return 400

    def __getitem__(self, index: int) -> int:
        if index == 21:
            os.kill(os.getpid(), signal.SIGKILL)  # As when memory runs out.
        return index


if __name__ == "__main__":
    count = sum(map(len, get_pytorch_dataloader(Samples(), batch_size=4, num_workers=2)))
    assert count == 400, f"the epoch ended with no error after {count} of 400 samples"

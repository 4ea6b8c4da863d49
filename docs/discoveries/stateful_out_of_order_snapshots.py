"""With in_order=False and snapshot_every_n_steps, a plain epoch fails an assertion."""

import multiprocessing

from torchdata.stateful_dataloader import StatefulDataLoader

OVERTAKEN = multiprocessing.Event()


class FirstIsSlow:
    def __len__(self):
        return 40

    def __getitem__(self, index):
        if index == 0:
            OVERTAKEN.wait()
        return index


if __name__ == "__main__":
    loader = StatefulDataLoader(
        FirstIsSlow(), num_workers=2, prefetch_factor=6, in_order=False, snapshot_every_n_steps=3
    )
    try:
        for step, _ in enumerate(loader):
            if step == 20:
                OVERTAKEN.set()
    finally:
        OVERTAKEN.set()

"""After a restore, workers start from their old seeds, and repeat the epoch's first draws."""

import random

from torchdata.stateful_dataloader import StatefulDataLoader


class Draws:
    def __len__(self):
        return 8

    def __getitem__(self, index):
        return random.random()


if __name__ == "__main__":
    first, second = (StatefulDataLoader(Draws(), None, num_workers=2) for _ in range(2))
    batches = iter(first)
    draws = [next(batches) for _ in range(4)]
    second.load_state_dict(first.state_dict())
    draws += second
    assert len(set(draws)) == 8, f"{len(set(draws))} distinct draws in 8 samples"

"""A stream with no state of its own skips too far when it is restored a second time."""

import torch
from torchdata.stateful_dataloader import StatefulDataLoader


class Numbers(torch.utils.data.IterableDataset):
    def __iter__(self):
        return iter(range(12))


if __name__ == "__main__":
    loader = StatefulDataLoader(Numbers(), batch_size=2)
    got = next(iter(loader)).tolist()
    for _ in range(2):
        state, loader = loader.state_dict(), StatefulDataLoader(Numbers(), batch_size=2)
        loader.load_state_dict(state)
        got += next(iter(loader)).tolist()
    assert got == list(range(6)), f"three batches, with a restore before each later one: {got}"

"""After a restore, a seeded shuffle gives later epochs another order than it would have."""

import torch
from torchdata.stateful_dataloader import StatefulDataLoader


def build():
    generator = torch.Generator().manual_seed(0)
    return StatefulDataLoader(range(16), batch_size=4, shuffle=True, generator=generator)


def epoch(loader):
    return [batch.tolist() for batch in loader]


if __name__ == "__main__":
    plain, first, second = build(), build(), build()
    wanted = [epoch(plain) for _ in range(3)][2]
    epoch(first)
    next(iter(first))
    second.load_state_dict(first.state_dict())
    got = [epoch(second) for _ in range(2)][1]
    assert got == wanted, f"the third epoch is {got}, and without a restore {wanted}"

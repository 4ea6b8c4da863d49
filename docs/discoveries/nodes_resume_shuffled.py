"""A Loader over a RandomSampler restores its count of samples, and skips them in a new order."""

from torch.utils.data import RandomSampler
from torchdata import nodes


def build():
    indices = nodes.SamplerWrapper(RandomSampler(range(128)))
    return nodes.Loader(nodes.Batcher(indices, batch_size=64))


if __name__ == "__main__":
    first, second = build(), build()
    seen = next(iter(first))
    second.load_state_dict(first.state_dict())
    seen += [index for batch in second for index in batch]
    assert len(set(seen)) == 128, f"{128 - len(set(seen))} of 128 samples were lost"

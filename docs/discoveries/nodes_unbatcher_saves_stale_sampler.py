"""Over `StatefulDistributedSampler`, an `Unbatcher`'s early state in a later epoch repeats samples.

The sampler gives the last epoch's count until its first index has been taken.
"""

from torchdata import nodes
from torchdata.stateful_dataloader.sampler import StatefulDistributedSampler


def make_loader():
    sampler = StatefulDistributedSampler(range(6), num_replicas=1, rank=0, shuffle=False)
    return nodes.Loader(nodes.Unbatcher(nodes.Batcher(nodes.SamplerWrapper(sampler), 3)))


loader = make_loader()
list(loader)
seen = [next(iter(loader))]
state = loader.state_dict()
loader = make_loader()
loader.load_state_dict(state)
seen += loader
assert seen == list(range(6)), f"the second epoch was {seen}"

"""Loaders as the docs of 1b3ca64 show them. Run with that commit, this prints their states."""

import json
import random
import sys
import warnings
from itertools import islice

import numpy as np

from loadercheck.loaders.reference import Loader, worker_info

LENGTH = 17


class Stream:
    def __iter__(self):
        return iter(range(LENGTH))


class Draws:
    """A stream or a sampler that draws each next number from its generators in turn."""

    def __init__(self, *generators):
        self.generators = generators

    def __iter__(self):
        left, generators = list(range(LENGTH)), self.generators or (random, np.random)
        while left:
            yield left.pop(int(generators[len(left) % len(generators)].random() * len(left)))


class Augments(Draws):
    def __iter__(self):
        for number in super().__iter__():
            yield number + sum(generator.random() for generator in self.generators) / 4


class Shards(Augments):
    shards_itself = True

    def __iter__(self):
        info = worker_info()
        return (n for n in super().__iter__() if int(n) % info.num_shards == info.shard)


class ToldTheEpoch(Draws):
    def set_epoch(self, epoch):
        pass


class Noisy:
    def __len__(self):
        return LENGTH

    def __getitem__(self, index):
        return index + random.random() / 4 + np.random.random() / 4


def on_rank(rank, dataset=range(LENGTH), batch_size=4, **options):
    return Loader(dataset, batch_size, rank=rank, world_size=2, **options)


LOADERS = {
    "shuffle": lambda: Loader(Noisy(), 4, True, num_workers=2),
    "rank 0": lambda: on_rank(0, Noisy(), shuffle=True),
    "rank 1": lambda: on_rank(1, Noisy(), shuffle=True),
    "uneven ranks": lambda: on_rank(0, range(7), 1),
    "padded ranks": lambda: on_rank(1, range(7), 1, uneven="pad"),
    "seeded sampler": lambda: on_rank(1, sampler=Draws(), seed=3),
    "sampler with a generator": lambda: on_rank(1, sampler=Draws(random.Random(1))),
    "batch sampler": lambda: on_rank(1, batch_size=1, batch_sampler=[[0, 1], [2], [3]]),
    "stream": lambda: on_rank(1, Stream()),
    "stream with global draws": lambda: Loader(Draws(), 4, num_workers=2),
    "ranks with global draws": lambda: on_rank(1, Draws()),
    "seeded generator": lambda: Loader(Draws(random.Random(1)), 4),
    "seeded generator and loader": lambda: Loader(Draws(random.Random(1)), 4, seed=2),
    "unseeded generator": lambda: Loader(Augments(np.random.default_rng()), 4),
    "both generators": lambda: Loader(Augments(random.Random(), np.random.default_rng(1)), 4),
    "set_epoch": lambda: Loader(ToldTheEpoch(random.Random(1)), 4),
    "seeded shards": lambda: Loader(Shards(random.Random(1)), 3, num_workers=2),
    "unseeded shards": lambda: Loader(Shards(random.Random()), 2, num_workers=2),
    "shards on ranks": lambda: on_rank(0, Shards(random.Random(1))),
}


def torch_loaders():
    import torch
    from torch.utils import data

    from loadercheck.loaders.reference.torch import DataLoader

    class Shuffles(data.IterableDataset):
        def __iter__(self):
            return iter(torch.randperm(7).tolist())

    class Fixed(Stream, data.IterableDataset):
        pass

    def distributed():
        return DataLoader(numbers, 2, sampler=data.DistributedSampler(numbers, 2, 0))

    numbers, persistent = range(LENGTH), {"num_workers": 2, "persistent_workers": True}
    return {
        "shuffle": lambda: DataLoader(numbers, 4, True),
        "generator": lambda: DataLoader(
            numbers, 4, True, generator=torch.Generator(), **persistent
        ),
        "distributed": distributed,
        "stream": lambda: DataLoader(Shuffles(), 2),
        "stream with workers": lambda: DataLoader(Shuffles(), 2, num_workers=2),
        "persistent stream": lambda: DataLoader(Fixed(), 4, **persistent),
        "Loader": lambda: Loader(numbers, 4, sampler=data.RandomSampler(numbers), seed=1),
        "Loader over a stream": lambda: Loader(Shuffles(), 2),
    }


def rest(batches):
    return [batch.tolist() for batch in batches]


def save(name, make, taken):
    """Save in the second epoch, and see what a new loader makes of the state."""
    loader, resumed = make(), make()
    if name != "sampler with a generator":  # Nothing would put that back for a later epoch.
        list(loader)
    if hasattr(loader.sampler, "set_epoch"):
        loader.sampler.set_epoch(1)
    list(islice(loader, taken))
    state = json.loads(json.dumps(loader.state_dict()))
    resumed.load_state_dict(state)
    return {"loader": name, "state": state, "batches": rest(resumed)}


def save_again(name, taken):
    """Resume a state of 75b74de, which has none of the last three keys, and save a batch later."""
    loader, resumed = LOADERS[name](), LOADERS[name]()
    first = dict(list(loader.state_dict().items())[:-3], batch=taken)
    loader.load_state_dict(first)
    list(islice(loader, 1))
    resumed.load_state_dict(loader.state_dict())
    return {"loader": name, "state": loader.state_dict(), "batches": rest(resumed)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:] == ["torch"]:
        saved = [save(name, make, 3) for name, make in torch_loaders().items()]
        saved.append(save("shuffle", torch_loaders()["shuffle"], None))
    else:
        saved = [save(name, make, taken) for name, make in LOADERS.items() for taken in (1, 2, 3)]
        saved += [save(name, LOADERS[name], None) for name in ("rank 1", "seeded generator")]
        saved += [save_again(name, n) for name in ("rank 0", "rank 1", "stream") for n in range(3)]
    print("[\n" + ",\n".join(map(json.dumps, saved)) + "\n]")

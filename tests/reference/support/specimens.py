"""Datasets that a spawned worker can import."""

import os
import random
import signal
import threading
from functools import partial
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from observe import wait_until

from loadercheck.loaders.reference import worker_info


class Calls:
    """Sample `i` is `function(*arguments, i)`."""

    def __init__(self, length, function, *arguments):
        self.length, self.function = length, partial(function, *arguments)

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        return self.function(index)


class Stream:
    """The samples of a map-style dataset, as an iterable that knows nothing of workers."""

    def __init__(self, source):
        self.source = source

    def __iter__(self):
        for index in range(len(self.source)):
            yield self.source[index]


class Shards:
    """Each shard yields one of `parts`."""

    shards_itself = True

    def __init__(self, *parts):
        self.parts = parts

    def __iter__(self):
        info = worker_info()
        for part in self.parts[info.shard :: info.num_shards]:
            yield from Stream(part)


class Shuffled:
    """A stream, or a sampler, whose order comes from a global generator."""

    def __init__(self, length):
        self.length = length

    def __iter__(self):
        return iter(random.sample(range(self.length), self.length))


class Pair(NamedTuple):
    x: object
    y: object


def pid(_):
    return os.getpid()


def identity(_):
    info = worker_info()
    return None if info is None else (info.id, info.num_workers, info.rank, info.world_size)


def image(index):
    """Large enough to travel in shared memory."""
    return np.full((3, 64, 64), index, np.int32)


def growing(index):
    return {"a": np.full(10_000 * 3 ** (index % 4), index), "b": np.full(9_000, -index)}


def at(bad, action, index):
    return action() if index == bad else index


def throw(kind, *arguments):
    raise kind(*arguments)


def stall(log=None):
    if log is not None:
        log.add(os.getpid())
    while True:
        signal.pause()


def stall_from(first, log, index):
    return stall(log) if index >= first else os.getpid()


def gated(gate, log, index):
    log.add(index)
    wait_until(gate.exists)
    return index


def after_the_next(log, index):
    """Make each even sample finish later than the odd one that follows it."""
    if index % 2 == 0:
        wait_until(lambda: index + 1 in log.read())
    return log.add(index)


class Noise:
    """Draws from every kind of generator, held in every kind of place."""

    of_the_class = np.random.default_rng()

    def __init__(self, length):
        self.length = length
        self.python, self.legacy = random.Random(), np.random.RandomState()
        self.nested = {"transforms": [Pair(np.random.default_rng(), None)]}
        self.method = np.random.Generator(np.random.Philox()).random
        self.wrapped = partial(np.random.RandomState(np.random.PCG64()).normal, 0)

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        held = [self.python, self.legacy, self.nested["transforms"][0].x, self.of_the_class]
        draws = [each.random() for each in (random, np.random, *held)]
        # A normal draw leaves a second one cached, which must not reach the next batch.
        cached = [random.gauss(0, 1), np.random.normal(), self.wrapped()]
        return np.array([index, *draws, self.method(), *cached])


GENERATOR, PIPELINE = np.random.default_rng(), {"noise": [random.Random(1)]}


def from_globals(index):
    return np.array([index, GENERATOR.random(), PIPELINE["noise"][0].random()])


def give_generator(_):
    worker_info().dataset.function = partial(draw, np.random.default_rng())


def draw(generator, _):
    return generator.random()


def count_up(value, _):
    with value.get_lock():
        value.value += 1
        return value.value


class Unrepeatable:
    """A stream that shuffles in a way that no seed reaches, as WebDataset's does."""

    def __init__(self, length):
        self.length = length

    def __iter__(self):
        return iter(random.SystemRandom().sample(range(self.length), self.length))


class ShufflesThenShards:
    """Every copy shuffles with the generator that it was given, and keeps a share of that order.

    It draws as it goes, so the copies have to agree in every batch and not only in the first.
    """

    def __init__(self, generator, share=None):
        self.generator, self.share, self.shards_itself = generator, share, share is None

    def __iter__(self):
        left = list(range(60))
        first, step = self.share or (worker_info().shard, worker_info().num_shards)
        for place in range(60):
            sample = left.pop(int(self.generator.random() * len(left)))
            if place % step == first:
                yield sample


def awkward(index):
    cycle = SimpleNamespace(lock=threading.Lock())
    cycle.me = cycle
    words = {f"word {number}" for number in range(20)}  # Its order differs under spawn.
    return (
        index,
        words,
        dict.fromkeys(words),
        cycle,
        np.array([object()]),
        np.longdouble(1),
        1 << 20000,
    )


def first_fields(samples):
    return np.array([sample[0] for sample in samples])

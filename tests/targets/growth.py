"""Datasets and loops that grow, and others that only seem to."""

import ctypes
import functools
import itertools
import mmap
import os
import socket
import threading

import numpy as np

from loadercheck.fixtures import bars
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.leaks import assert_no_growth, assert_workers_stay_flat
from loadercheck.fixtures.records import Identify, assert_each_image_once, write_images
from loadercheck.fixtures.sync import Overtaking

kept = []


def keep(make):
    return lambda backend: assert_no_growth(lambda: kept.append(make()), batches=100)


def _touched_mapping():
    memory = mmap.mmap(-1, 2**16)
    memory.write(b"x" * 2**16)
    return memory


native = keep(lambda: sum(bool(ctypes.CDLL(None).malloc(256)) for _ in range(100)))
objects = keep(lambda: [object() for _ in range(100)])
descriptors = keep(lambda: os.dup(0))
descriptors_in_steps = keep(lambda: len(kept) % 4 == 0 and os.dup(0))
threads = keep(lambda: threading.Thread(target=threading.Event().wait, daemon=True).start())
shared = keep(_touched_mapping)


@functools.lru_cache(maxsize=2000)
def _cached(index):
    return np.ones(128)


class Caching(Numbered):
    def __getitem__(self, index):
        _cached(index)
        return super().__getitem__(index)


class OpensFiles(Numbered):
    def __getitem__(self, index):
        if index % 16 in (0, 2):
            os.dup(0)
        return super().__getitem__(index)


def given_back_late(backend):
    """As Paddle's reading thread holds an epoch's pipes until it next wakes."""
    assert_no_growth(
        lambda: threading.Timer(5, os.close, [os.dup(0)]).start(), only=["descriptors"]
    )


def cache_in_the_parent(backend):
    keys = iter(range(10**9))
    assert_no_growth(lambda: [_cached(next(keys)) for _ in range(200)], batches=200)


def cache_in_workers(backend):
    assert_workers_stay_flat(backend, Caching)


def descriptors_in_workers(backend):
    assert_workers_stay_flat(backend, OpensFiles)


def prefetch(backend):
    batches = iter(backend.loader(Numbered(10_000, 2048), batch_size=4, prefetch_factor=32))
    assert_no_growth(lambda: [next(batches) for _ in range(25)], batches=25)


def bar_inside_enumerate(backend):
    from tqdm import tqdm

    bars.assert_breaks_leave_nothing(backend, lambda loader: enumerate(tqdm(loader)))


def tenumerate(backend):
    from tqdm.contrib import tenumerate

    bars.assert_breaks_leave_nothing(backend, tenumerate)


def bar_outside_enumerate(backend):
    from tqdm import tqdm

    bars.assert_breaks_leave_nothing(backend, lambda loader: tqdm(enumerate(loader)))


def shuffled_images(backend):
    calm = Overtaking(readers=1)
    images = backend.records(write_images(24), Identify(calm), calm.before_read)
    assert_each_image_once(backend.loader(images, batch_size=4, shuffle=True), 24)


def swinging_descriptors(backend):
    """As seen of batches in transit: by chance, three floors in a row rise."""
    counts, held = itertools.cycle([2, 2, 2, 1, 1, 2, 1, 0, 4, 1, 1, 3, 4, 2, 4, 2]), []

    def one_round():
        held[:] = [socket.socket() for _ in range(next(counts))]

    assert_no_growth(one_round, rounds=16, spare_rounds=32, only=["descriptors"])


def small_leak_under_a_swing(backend):
    """One descriptor a round, under a burst of others that is slowly given back."""
    rounds, burst = iter(range(10**9)), []

    def one_round():
        os.dup(0)
        burst.extend(os.dup(0) for _ in range(400 * (next(rounds) == 8)))
        for _ in range(min(len(burst), 10)):
            os.close(burst.pop())

    threading.Timer(3, lambda: [os.close(burst.pop()) for _ in range(len(burst))]).start()
    assert_no_growth(one_round, only=["descriptors"])

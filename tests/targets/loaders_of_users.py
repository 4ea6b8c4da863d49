"""Loaders as their authors might hand them over."""

import os
import random
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from loadercheck import Backend

not_callable = 3


class Threaded:
    """Plain and correct, and unlike the reference in every way that is allowed."""

    def __init__(self, dataset, batch_size=1, shuffle=False, num_workers=0, collate_fn=list):
        self.dataset, self.size, self.shuffle = dataset, batch_size, shuffle
        self.workers, self.collate = max(num_workers, 1), collate_fn

    def load(self, indices):
        return self.collate([self.dataset[index] for index in indices])

    def __iter__(self):
        order = list(range(len(self.dataset)))
        if self.shuffle:
            random.shuffle(order)
        with ThreadPoolExecutor(self.workers) as pool:
            pending = deque()
            for start in range(0, len(order), self.size):
                pending.append(pool.submit(self.load, order[start : start + self.size]))
                if len(pending) > 2 * self.workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()


def rounds_down(dataset, batch_size):
    assert os.environ["A_SETTING"] == "seen"
    starts = range(0, len(dataset) - batch_size + 1, batch_size)
    return [np.stack([dataset[start + row] for row in range(batch_size)]) for start in starts]


def returns_a_number(dataset, **options):
    return 7


def takes_nothing():
    return []


class OwnShape(Backend):
    def make_loader(self, dataset, batch_size):
        return Threaded(dataset, batch_size, num_workers=self.workers)

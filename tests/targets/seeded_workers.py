"""Loaders whose workers are seeded badly, each in its own way."""

import random
from concurrent.futures import ProcessPoolExecutor

import numpy as np


def _seed(number):
    random.seed(number)
    np.random.seed(number)


def _load(dataset, start, size):
    return np.stack([dataset[start + row] for row in range(size)])


class LastingWithOneSeed:
    """Another worker serves each epoch, and makes the draws that the last one made."""

    def __init__(self, dataset, batch_size, num_workers):
        self.dataset, self.size, self.epochs = dataset, batch_size, 0
        self.workers = [ProcessPoolExecutor(1) for _ in range(num_workers)]
        for worker in self.workers:
            worker.submit(_seed, 0).result()

    def worker(self):
        return self.workers[self.epochs % len(self.workers)]

    def __iter__(self):
        worker = self.worker()
        self.epochs += 1
        for start in range(0, len(self.dataset), self.size):
            yield worker.submit(_load, self.dataset, start, self.size).result()


class RepeatsOnlyTheFirstEpoch(LastingWithOneSeed):
    def worker(self):
        self.workers[0].submit(_seed, max(self.epochs - 1, 0)).result()
        return self.workers[0]

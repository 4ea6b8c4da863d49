"""A loader whose idle worker is larger than a budget, as one that imports a framework is."""

import itertools
import multiprocessing
import os
import signal

import numpy as np

from loadercheck.runtime import cell, procfs

MIB = 2**20


def _idle(size, ready):
    ballast = b"x" * size
    ready.send(len(ballast))
    signal.pause()


class Tidy:
    """The workers only take up room. The batches are made here."""

    def __init__(self, dataset, batch_size, num_workers):
        self.dataset, self.batch_size, self.workers = dataset, batch_size, num_workers
        self.running = []

    def worker_size(self):
        return 220 * MIB

    def start_worker(self):
        ours, theirs = multiprocessing.Pipe()
        worker = multiprocessing.Process(
            target=_idle, args=(self.worker_size(), theirs), daemon=True
        )
        worker.start()
        ours.recv()
        self.running.append(worker)
        # An epoch this short can fit between two of the supervisor's readings.
        pids = [os.getpid(), *(one.pid for one in self.running)]
        cell.emit("memory", bytes=procfs.tree_memory(pids))
        return worker

    def stop(self, team, finished):
        for worker in team:
            worker.kill()
            worker.join()
            self.running.remove(worker)

    def __iter__(self):
        team, finished = [self.start_worker() for _ in range(self.workers)], False
        try:
            for start in range(0, len(self.dataset), self.batch_size):
                yield np.stack([self.dataset[start + row] for row in range(self.batch_size)])
            finished = True
        finally:
            self.stop(team, finished)


class Clinging(Tidy):
    def stop(self, team, finished):
        if finished:
            super().stop(team, finished)


class SlowToEnd(Tidy):
    """One loader's workers are still there when those of the next have started."""

    running = []  # noqa: RUF012

    def __init__(self, dataset, batch_size, num_workers):
        self.dataset, self.batch_size, self.workers = dataset, batch_size, num_workers

    def __iter__(self):
        team = [self.start_worker() for _ in range(self.workers)]
        self.stop([worker for worker in self.running if worker not in team], finished=True)
        samples = [self.dataset[index] for index in range(len(self.dataset))]
        for start in range(0, len(samples), self.batch_size):
            yield np.stack(samples[start : start + self.batch_size])


class SecondSetIsLarger(Tidy):
    def worker_size(self):
        return super().worker_size() + 400 * MIB * bool(self.running)


def _importing(size):
    ballast = []
    while len(ballast) < size // MIB:
        ballast.append(b"x" * MIB)
        sum(range(200_000))
    signal.pause()


class SlowToStart(Tidy):
    """As a pool whose first worker can load a short epoch while the others still import."""

    def start_worker(self):
        worker = multiprocessing.Process(target=_importing, args=(self.worker_size(),), daemon=True)
        worker.start()
        self.running.append(worker)
        return worker


def many_objects(dataset, batch_size, num_workers):
    """As after the import of a framework: 100 MiB that the collector walks, and so writes to."""
    objects = [[] for _ in range(100 * MIB // 72)]
    with multiprocessing.Pool(num_workers) as pool:
        samples = pool.imap(dataset.__getitem__, range(len(dataset)))
        while batch := list(itertools.islice(samples, batch_size)):
            yield np.stack(batch)
    del objects


class ClingingAndLarger(Clinging):
    """Each later worker is a little larger than the baseline's, by less than a budget."""

    started = 0

    def worker_size(self):
        ClingingAndLarger.started += 1
        return super().worker_size() + 50 * MIB * (self.started > 1)


class ClingingAndMuchLarger(ClingingAndLarger):
    def worker_size(self):
        return super().worker_size() + 200 * MIB * (self.started > 2)

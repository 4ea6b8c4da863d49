"""Loaders for the scenarios: one that is right in its own way, and others with rare faults."""

import os
import random
import threading
from itertools import takewhile

import psutil

from loadercheck import Backend
from loadercheck.fixtures.draws import Drawing, assert_distinct, draws_of
from loadercheck.fixtures.ranks import run_ranks


class Plain:
    """Unlike the reference, it needs set_epoch, shards by blocks, and rolls over a last save."""

    def __init__(
        self, dataset, batch_size=1, shuffle=False, drop_last=False, seed=None, rank=0, world_size=1
    ):
        self.dataset, self.size, self.shuffle = dataset, batch_size, shuffle
        self.drop_last, self.rank, self.ranks = drop_last, rank, world_size
        if seed is None:
            seed = random.getrandbits(32) if world_size == 1 else 0
        self.seed, self.epoch, self.done, self.start = seed, 0, 0, 0
        len(dataset)

    def set_epoch(self, epoch):
        self.epoch = epoch

    def batches(self):
        order = list(range(len(self.dataset)))
        if self.shuffle:
            random.Random(f"{self.seed} {self.epoch}").shuffle(order)
        if self.drop_last:
            del order[len(order) - len(order) % (self.size * self.ranks) :]
        parts = -(-len(order) // (self.size * self.ranks)) * self.ranks
        every = [
            order[n * len(order) // parts : (n + 1) * len(order) // parts] for n in range(parts)
        ]
        return list(filter(None, every[self.rank :: self.ranks]))

    def __len__(self):
        return len(self.batches())

    def __iter__(self):
        self.done, self.start = self.start, 0
        return self.load(self.batches()[self.done :])

    def load(self, batches):
        for batch in batches:
            samples = [self.dataset[index] for index in batch]
            self.done += 1
            yield samples

    def state_dict(self):
        over = 0 < self.done == len(self)
        return {"seed": self.seed, "epoch": self.epoch + over, "start": self.done * (not over)}

    def load_state_dict(self, state):
        vars(self).update(state)
        self.done = self.start


class Lazy(Plain):
    def __iter__(self):
        yield from super().__iter__()


class Eager(Plain):
    def __init__(self, dataset, batch_size=1):
        super().__init__([dataset[index] for index in range(len(dataset))], batch_size)


class SavingEndsTheEpoch(Plain):
    saved = False

    def load(self, batches):
        self.saved = False
        return takewhile(lambda _: not self.saved, super().load(batches))

    def state_dict(self):
        self.saved = True
        return super().state_dict()


class StateFollowsLoader(Plain):
    state = None

    def load(self, batches):
        for batch in super().load(batches):
            if self.state:
                self.state.update(super().state_dict())
            yield batch

    def state_dict(self):
        self.state = super().state_dict()
        return self.state


class LoadsOnlyWhenNew(Plain):
    def load_state_dict(self, state):
        if not self.done:
            super().load_state_dict(state)


class RestoresInPlace(Backend):
    restores_in_place = True

    def make_loader(self, dataset, batch_size):
        return LoadsOnlyWhenNew(dataset, batch_size)


class LosesWithRanksAndShuffle(Plain):
    def batches(self):
        return super().batches()[self.shuffle and self.ranks > 1 :]


class AlsoWithDropLast(LosesWithRanksAndShuffle):
    def batches(self):
        return super().batches()[self.drop_last and self.ranks == 1 :]


class HangsAndCrashes(Plain):
    def __iter__(self):
        if self.shuffle and self.ranks == 3 and len(self.dataset) == 25:
            threading.Event().wait()
        if self.drop_last and not self.shuffle and self.ranks == 2:
            os._exit(3)
        return super().__iter__()


def uneven_epoch(backend):
    run_ranks(lambda rank: list(rank.steps(range(3 - rank.number))), 2)


def crash_seen_late(backend):
    def job(rank):
        if rank.number == 0:
            raise ConnectionResetError
        os._exit(3)

    def wait_for_ranks():
        for child in psutil.Process().children():
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)

    os.register_at_fork(after_in_parent=wait_for_ranks)
    run_ranks(job, 2)


def error_beside_a_busy_rank(backend):
    run_ranks(lambda rank: threading.Event().wait() if rank.number else 1 / 0, 2)


def draws_of_each_share(backend):
    dataset = Drawing(16, random.random)

    def share(rank):
        assert os.environ["RANK"] == str(rank.number)
        return draws_of(rank.steps(backend.loader(dataset, batch_size=4, **rank.options)), dataset)

    first, second = run_ranks(share, 2)
    assert len(first) == len(second) == 8
    assert_distinct(first + second, "across ranks")


def sum_over_gloo(backend):
    import torch

    def total(rank):
        value = torch.tensor([rank.number + 1])
        torch.distributed.all_reduce(value)
        return int(value)

    assert run_ranks(total, 3) == [6, 6, 6]

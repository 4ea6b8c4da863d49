"""Ranks take the same number of steps, or are refused."""

import itertools
import json
import random
import threading
import warnings

import numpy as np
import pytest
from observe import flat, lists
from specimens import Calls, Noise, Shards, Shuffled, Stream, Unrepeatable

from loadercheck.loaders.reference import Loader

pytestmark = pytest.mark.filterwarnings("error")

SOURCES = {
    "plain": lambda length: {"dataset": range(length)},
    "sampler": lambda length: {"dataset": range(length), "sampler": range(length)},
    "stream": lambda length: {"dataset": Sized(range(length))},
}
SIZES = list(itertools.product(range(26), [1, 2, 3], [2, 3, 4]))


class Sized(Stream):
    def __len__(self):
        return len(self.source)


def shares(world_size, **options):
    loaders = [Loader(rank=rank, world_size=world_size, **options) for rank in range(world_size)]
    batches = [lists(loader) for loader in loaders]
    assert list(map(len, batches)) == list(map(len, loaders))
    return batches


def samples(batches):
    return sorted(sample for share in batches for batch in share for sample in batch)


def can_be_even(length, size, ranks):
    steps = -(-length // (size * ranks))
    return length >= steps * ranks


@pytest.mark.parametrize("source", SOURCES)
def test_steps_are_equal_and_samples_whole_wherever_both_can_be_had(source):
    for length, size, ranks in filter(lambda sizes: can_be_even(*sizes), SIZES):
        got = shares(ranks, batch_size=size, **SOURCES[source](length))
        assert len(set(map(len, got))) == 1
        assert all(0 < len(batch) <= size for share in got for batch in share)
        assert [samples([share]) for share in got] == [
            list(range(rank, length, ranks)) for rank in range(ranks)
        ]


@pytest.mark.parametrize("source", SOURCES)
def test_elsewhere_every_rank_is_refused_and_the_user_can_choose(source):
    for length, size, ranks in itertools.filterfalse(lambda sizes: can_be_even(*sizes), SIZES):
        options = {"batch_size": size, **SOURCES[source](length)}
        for rank in range(ranks):
            with pytest.raises(ValueError, match=r"different numbers of steps.*uneven="):
                list(Loader(rank=rank, world_size=ranks, **options))
        with pytest.warns(RuntimeWarning, match="different numbers of steps"):
            list(Loader(world_size=ranks, uneven="warn", **options))
        extra = length % ranks
        allowed, dropped, padded = (
            shares(ranks, uneven=uneven, **options) for uneven in ("allow", "drop", "pad")
        )
        assert samples(allowed) == list(range(length))
        assert samples(dropped) == list(range(length - extra))
        assert samples(padded) == sorted([*range(length), *[length - extra] * (ranks - extra)])
        assert len(set(map(len, dropped))) == len(set(map(len, padded))) == 1


@pytest.mark.parametrize("num_workers", [0, 3])
@pytest.mark.parametrize("source", SOURCES)
def test_the_last_full_batch_is_split_in_half(source, num_workers):
    got = shares(2, batch_size=32, num_workers=num_workers, **SOURCES[source](65))
    assert [list(map(len, share)) for share in got] == [[32, 1], [16, 16]]


@pytest.mark.parametrize(
    ("batches", "expected"),
    [
        ([[0, 1], [2, 3], [4]], [[[0, 1], [4]], [[2], [3]]]),
        ([[0, 1], [2], [3]], [[[0], [3]], [[2], [1]]]),
        ([[0, 1, 2]], [[[0, 1]], [[2]]]),
    ],
)
def test_a_batch_samplers_last_batches_are_split(batches, expected):
    assert shares(2, dataset=range(9), batch_sampler=batches) == expected


def test_a_stream_that_shards_itself_cannot_be_evened_out():
    options = {"dataset": Shards([0], [1, 2]), "rank": 1, "world_size": 2}
    with pytest.raises(ValueError, match="shards itself"):
        iter(Loader(**options))
    with pytest.raises(ValueError, match="uneven='drop' cannot"):
        Loader(uneven="drop", **options)
    assert flat(Loader(uneven="allow", **options)) == [1, 2]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("taken", range(4))
def test_ranks_resume_around_a_split_batch(source, taken):
    for rank in range(2):
        options = {"batch_size": 4, "rank": rank, "world_size": 2, **SOURCES[source](17)}
        original, resumed = Loader(**options), Loader(**options)
        batches = iter(original)
        list(itertools.islice(batches, taken))
        resumed.load_state_dict(json.loads(json.dumps(original.state_dict())))
        assert lists(resumed) == lists(batches)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("taken", "rest"), [(1, [[9, 11], [13, 15]]), (2, [])], ids=["split", "delivered whole"]
)
def test_a_state_from_before_batches_were_split_repeats_nothing(source, taken, rest):
    options = {"batch_size": 4, "rank": 1, "world_size": 2, **SOURCES[source](17)}
    loader, again = Loader(**options), Loader(**options)
    state = loader.state_dict()
    old = {name: state[name] for name in ("seed", "epoch", "checksum", "settings")}
    loader.load_state_dict({**old, "version": 1, "batch": taken})
    again.load_state_dict(loader.state_dict())
    with warnings.catch_warnings(action="ignore"):
        assert lists(loader) == lists(again) == rest
    assert len(list(loader)) == 3


class DiffersLate:
    def __iter__(self):
        yield from range(30)
        yield from 30 + np.random.default_rng().permutation(30)


class ShufflesInPlace:
    def __init__(self):
        self.numbers = list(range(60))

    def __iter__(self):
        random.shuffle(self.numbers)
        return iter(self.numbers)


def as_source(place, source):
    return {"dataset": range(60), place: source, "batch_size": 3}


def union(loaders):
    return sorted(flat(itertools.chain(*loaders)))


@pytest.mark.parametrize("num_workers", [0, 1, 2])
@pytest.mark.parametrize("place", ["dataset", "sampler"])
@pytest.mark.parametrize("make", [lambda: Shuffled(60), ShufflesInPlace])
def test_ranks_with_no_seed_agree_on_a_random_order(make, place, num_workers):
    options = {"world_size": 2, "num_workers": num_workers}
    loaders = [Loader(**as_source(place, make()), rank=rank, **options) for rank in (0, 1)]
    assert union(loaders) == union(loaders) == list(range(60))


@pytest.mark.parametrize("num_workers", [0, 1, 2])
@pytest.mark.parametrize("place", ["dataset", "sampler"])
@pytest.mark.parametrize("source", [Unrepeatable(60), DiffersLate()])
def test_an_order_that_no_seed_reaches_is_refused(source, place, num_workers):
    options = {"world_size": 2, "num_workers": num_workers, "seed": 0}
    with pytest.raises((ValueError, RuntimeError), match=r"differ.*lose and repeat"):
        list(Loader(**as_source(place, source), **options))


def test_a_stream_that_cannot_be_compared_needs_the_users_word():
    stream = Stream(range(8))
    stream.lock = threading.Lock()
    with pytest.raises(ValueError, match=r"cannot be copied.*check_ranks=False"):
        list(Loader(stream, world_size=2))
    assert flat(Loader(stream, world_size=2, check_ranks=False)) == [0, 2, 4, 6]


def test_one_ranks_state_resumes_the_other_ranks_sampler():
    def make(rank):
        return Loader(range(60), 3, sampler=Shuffled(60), seed=1, rank=rank, world_size=2)

    first, second = make(0), make(1)
    next(iter(first))
    second.load_state_dict(first.state_dict())
    assert lists(second) == lists(make(1))[1:]


def with_noise(batch):
    return np.c_[batch, np.random.rand(len(batch))]


@pytest.mark.parametrize(
    "options",
    [
        {"dataset": Noise(62), "shuffle": True},
        {"dataset": Noise(62), "sampler": Shuffled(62)},
        {"dataset": Shuffled(62), "collate_fn": with_noise},
    ],
)
def test_loaders_that_are_built_for_each_epoch_do_not_repeat_themselves(options):
    orders, draws = [], []
    for _ in range(3):
        ranks = [flat(Loader(batch_size=4, rank=r, world_size=2, **options)) for r in (0, 1)]
        assert sorted(sample[0] for sample in ranks[0] + ranks[1]) == list(range(62))
        orders.append(tuple(sample[0] for sample in ranks[0]))
        draws += [sample[1] for sample in ranks[0] + ranks[1]]
    assert len(set(orders)) == 3
    assert len(set(draws)) == len(draws)


def test_a_loader_that_only_one_rank_built_does_not_spoil_the_shares():
    def make(rank, **options):
        return Loader(Calls(63, int), 4, rank=rank, world_size=2, **options)

    list(make(0, shuffle=True))
    assert union([make(0, shuffle=True), make(1, shuffle=True)]) == list(range(63))
    next(iter(make(0, sampler=Shuffled(63))))
    assert union([make(r, sampler=Shuffled(63)) for r in (0, 1)]) == list(range(63))


def test_a_rebuilt_loader_resumes_on_any_rank():
    def make(rank):
        return Loader(range(66), 4, True, rank=rank, world_size=2)

    union([make(0), make(1)])
    first, second, resumed = make(0), make(1), make(1)
    next(iter(first))
    resumed.load_state_dict(first.state_dict())
    assert lists(second)[1:] == lists(resumed)


def test_looking_ahead_does_not_lose_the_batch_before_an_error():
    def sampler():
        yield from range(4)
        raise KeyError

    batches = iter(Loader(range(9), 2, sampler=sampler(), rank=1, world_size=2, check_ranks=False))
    assert next(batches).tolist() == [1, 3]
    with pytest.raises(KeyError):
        next(batches)

"""Ranks take the same number of steps, or the user is told."""

import itertools
import json
import warnings

import pytest
from observe import flat, lists
from specimens import Shards, Stream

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
def test_elsewhere_every_rank_is_warned_and_the_user_can_choose(source):
    for length, size, ranks in itertools.filterfalse(lambda sizes: can_be_even(*sizes), SIZES):
        options = {"batch_size": size, **SOURCES[source](length)}
        for rank in range(ranks):
            with pytest.warns(RuntimeWarning, match="different numbers of steps.*uneven="):
                list(Loader(rank=rank, world_size=ranks, **options))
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
    with pytest.warns(RuntimeWarning, match="shards itself"):
        Loader(**options)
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
    old = {name: state[name] for name in ("version", "seed", "epoch", "checksum", "settings")}
    loader.load_state_dict({**old, "batch": taken})
    again.load_state_dict(loader.state_dict())
    with warnings.catch_warnings(action="ignore"):
        assert lists(loader) == lists(again) == rest
    assert len(list(loader)) == 3


def test_looking_ahead_does_not_lose_the_batch_before_an_error():
    def sampler():
        yield from range(4)
        raise KeyError

    batches = iter(Loader(range(9), 2, sampler=sampler(), rank=1, world_size=2))
    assert next(batches).tolist() == [1, 3]
    with pytest.raises(KeyError):
        next(batches)

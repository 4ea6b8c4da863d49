"""A loader that is given a state continues as the one that saved it would have."""

import json
from functools import partial
from itertools import islice

import pytest
from observe import Log, flat, lists
from specimens import Calls, Noise, Shards, Shuffled, Stream, at, throw

from loadercheck.loaders.reference import Loader

SETUPS = {
    "plain": {"dataset": Noise(7)},
    "shuffle": {"dataset": Noise(7), "shuffle": True},
    "rank": {"dataset": Noise(15), "shuffle": True, "rank": 1, "world_size": 2},
    "drop_last": {"dataset": Noise(9), "shuffle": True, "drop_last": True},
    "sampler": {"dataset": Noise(7), "sampler": Shuffled(7)},
    "batch_sampler": {"dataset": Noise(7), "batch_size": 1, "batch_sampler": [[3], [1, 2]] * 2},
    "stream": {"dataset": Stream(Noise(7))},
    "shards": {"dataset": Shards(Noise(1), Noise(6)), "stream_generators": "reseed"},
}


def make(setup, **options):
    return Loader(**{"batch_size": 2, "seed": 5, **SETUPS[setup], **options})


def saved(loader):
    return json.loads(json.dumps(loader.state_dict()))


def resumed(state, setup, **options):
    loader = make(setup, seed=999, **options)
    loader.load_state_dict(state)
    return loader


@pytest.mark.parametrize("taken", range(5))
@pytest.mark.parametrize("setup", SETUPS)
def test_resuming_from_every_place_in_an_epoch(setup, taken):
    original = make(setup)
    list(original)
    batches = iter(original)
    assert len(list(islice(batches, taken))) == taken
    loader = resumed(saved(original), setup)
    assert [lists(loader), lists(loader)] == [lists(batches), lists(original)]


@pytest.mark.parametrize("setup", SETUPS)
def test_resuming_before_the_first_epoch_and_after_a_finished_one(setup):
    original = make(setup)
    for _ in range(2):
        assert lists(resumed(saved(original), setup)) == lists(original) != []


@pytest.mark.parametrize("setup", ["shuffle", "stream", "shards"])
def test_prefetched_batches_are_neither_lost_nor_repeated(setup, workers):
    with make(setup, persistent_workers=True, **workers) as loader:
        batches = iter(loader)
        next(batches)
        state, rest = saved(loader), lists(batches)
        loader.load_state_dict(state)
        assert lists(loader) == rest != []


@pytest.mark.parametrize("setup", ["shuffle", "sampler", "stream", "shards"])
def test_resuming_after_every_batch_with_other_workers(setup):
    counts = [2] * 4 if setup == "shards" else [2, 0, 3, 1]
    state, got = saved(make(setup, num_workers=2)), []
    for count in counts:
        loader = resumed(state, setup, num_workers=count)
        assert saved(loader) == state
        got.append(next(iter(loader)))
        state = saved(loader)
    assert lists(got) == lists(make(setup, num_workers=2))


def test_the_state_describes_the_newest_iterator():
    loader = make("shuffle")
    older, newer = iter(loader), iter(loader)
    next(newer)
    list(older)
    assert lists(resumed(saved(loader), "shuffle")) == lists(newer)


def test_a_batch_that_failed_is_tried_again():
    broken = Loader(Calls(4, at, 2, partial(throw, OSError)), num_workers=2)
    with pytest.raises(OSError):  # noqa: PT011
        list(broken)
    mended = Loader(range(4))
    mended.load_state_dict(saved(broken))
    assert flat(mended) == [2, 3]


def test_the_state_is_small_and_skipped_samples_are_not_loaded(tmp_path):
    original, log = Loader(range(100_000), 10, shuffle=True), Log(tmp_path / "loaded")
    batches = iter(original)
    list(islice(batches, 50))
    assert len(json.dumps(original.state_dict())) < 400
    loader = Loader(Calls(100_000, log.add), 10, shuffle=True)
    loader.load_state_dict(saved(original))
    assert next(iter(loader)).tolist() == log.read() == next(batches).tolist()


@pytest.mark.parametrize(
    ("setup", "change", "named"),
    [
        ("plain", {"batch_size": 3}, "batch_size"),
        ("plain", {"shuffle": True}, "shuffle"),
        ("plain", {"dataset": Noise(8)}, "length"),
        ("plain", {"dataset": Stream([])}, "kind"),
        ("plain", {"world_size": 2}, "world_size"),
        ("plain", {"drop_last": True}, "drop_last"),
        ("shards", {"num_workers": 2}, "num_workers"),
    ],
)
def test_a_state_from_other_settings_is_refused(setup, change, named):
    with pytest.raises(ValueError, match=named):
        resumed(saved(make(setup)), setup, **change)


@pytest.mark.parametrize(
    "damage", [{"version": 3}, {"batch": -1}, {"epoch": "1"}, {"seed": None}, {"settings": 3}]
)
def test_a_damaged_state_is_refused_and_changes_nothing(damage):
    loader = make("plain")
    state = saved(loader)
    with pytest.raises((TypeError, ValueError), match=next(iter(damage))):
        loader.load_state_dict({**state, **damage})
    assert saved(loader) == state


def test_a_late_resume_seeds_a_sampler_once():
    class Counts(Loader.seeder_class):
        seedings = 0

        def seed(self, *arguments):
            Counts.seedings += 1
            super().seed(*arguments)

    class Counted(Loader):
        seeder_class = Counts

    loader = Counted(range(5000), sampler=Shuffled(5000), seed=1)
    loader.load_state_dict({**saved(loader), "batch": 4999})
    assert len(flat(loader)) == 1
    assert Counts.seedings == 2  # The sampler, and the one batch.


def test_a_sampler_that_does_not_repeat_itself_is_noticed():
    original = Loader(range(6), 2, sampler=range(6))
    next(iter(original))
    loader = Loader(range(6), 2, sampler=range(6)[::-1])
    loader.load_state_dict(saved(original))
    with pytest.raises(ValueError, match="another order"):
        iter(loader)

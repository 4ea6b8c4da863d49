"""A stream arrives whole, in every epoch and after a resume, or there is an error."""

import itertools
import json
import random
from collections import OrderedDict, deque
from types import SimpleNamespace

import numpy as np
import pytest
from observe import flat
from specimens import (
    Calls,
    Noise,
    Shards,
    ShufflesThenShards,
    Stream,
    Unrepeatable,
    awkward,
    first_fields,
)

from loadercheck.loaders.reference import Loader, worker_info
from loadercheck.loaders.reference.digest import digest

KINDS = [
    random.Random,
    np.random.RandomState,
    np.random.default_rng,
    lambda seed: np.random.default_rng(seed << 100),
    lambda *seed: np.random.Generator(np.random.Philox(*seed)),
]


def test_workers_that_read_different_orders_are_an_error_that_names_the_fix(workers):
    with pytest.raises(RuntimeError, match=r"copies of the stream differ.*shards_itself"):
        list(Loader(Unrepeatable(40), 4, **workers))


@pytest.mark.parametrize("odd", range(3))
@pytest.mark.parametrize("change", ["first", "last", "longer", "shorter", "empty"])
@pytest.mark.parametrize("batch_size", [1, 4, 20])
def test_any_difference_in_any_one_worker_is_seen(odd, change, batch_size):
    source = list(range(8))
    other = {
        "first": [-1, *source[1:]],
        "last": [*source[:-1], -1],
        "longer": [*source, 8],
        "shorter": source[:-1],
        "empty": [],
    }[change]

    def init(worker):
        source[:] = other if worker == odd else source

    with pytest.raises(RuntimeError, match="copies of the stream differ"):
        list(Loader(Stream(source), batch_size, num_workers=3, worker_init_fn=init))


@pytest.mark.parametrize("num_workers", [0, 1])
def test_a_single_reader_has_nobody_to_agree_with(num_workers):
    assert sorted(flat(Loader(Unrepeatable(40), 4, num_workers=num_workers))) == list(range(40))


def test_equal_samples_are_not_taken_to_differ(monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    options = {"collate_fn": first_fields, "multiprocessing_context": "spawn"}
    assert flat(Loader(Stream(Calls(5, awkward)), 2, num_workers=2, **options)) == list(range(5))


@pytest.mark.parametrize(
    "wrap",
    [
        str,
        float,
        lambda n: b"%d" % n,
        lambda n: np.eye(300)[:, n],
        lambda n: np.array([(n, 0.5)], "i2,f8"),
        lambda n: {"a": [{"b": (n,)}]},
        lambda n: {"a": n, "b": 3 - n},
        lambda n: [0] * 20 + [n],
        lambda n: SimpleNamespace(inner=SimpleNamespace(value=np.array(n))),
        lambda n: OrderedDict(a=deque([n])),
    ],
)
def test_different_samples_are_told_apart(wrap):
    assert digest(wrap(1)) == digest(wrap(1)) != digest(wrap(2))


@pytest.mark.parametrize("dataset", [ShufflesThenShards(random.Random(1)), Shards(Noise(2))])
def test_workers_that_would_copy_a_shards_generator_have_to_be_told_what_it_is_for(dataset):
    with pytest.raises(ValueError, match=r'stream_generators="keep".*"reseed"'):
        next(iter(Loader(dataset, num_workers=2)))


class DrawsGlobally:
    """Shuffles as it goes with a global generator, and then keeps its shard."""

    shards_itself = True

    def __init__(self, module, seed=None):
        self.module, self.seed = module, seed

    def __iter__(self):
        if self.seed is not None:
            self.module.seed(self.seed)
        share = worker_info().shard, worker_info().num_shards
        return iter(ShufflesThenShards(self.module, share))


@pytest.mark.parametrize("module", [random, np.random])
@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize("options", [{}, {"seed": 1, "collate_fn": np.random.permutation}])
def test_shards_that_worker_init_fn_seeds_alike_agree(module, persistent, options):
    options = {
        "persistent_workers": persistent,
        "worker_init_fn": lambda _: module.seed(7),
        **options,
    }
    with Loader(DrawsGlobally(module), 4, num_workers=2, **options) as loader:
        first, second = flat(loader), flat(loader)
    assert sorted(first) == sorted(second) == list(range(60))
    assert first != second


@pytest.mark.parametrize("num_workers", [0, 2])
def test_shards_that_seed_a_global_generator_themselves_agree(num_workers):
    options = {"num_workers": num_workers, "world_size": 2, "uneven": "allow"}
    ranks = [Loader(DrawsGlobally(random, 7), 4, rank=rank, **options) for rank in (0, 1)]
    assert sorted(flat(itertools.chain(*ranks))) == list(range(60))


@pytest.mark.parametrize("told_epoch", [False, True])
def test_a_kept_generator_repeats_no_draw_in_a_later_epoch_or_loader(told_epoch):
    stream = Stream(Noise(4))
    if told_epoch:
        stream.set_epoch = print
    loader = Loader(stream)
    draws = [n for each in (loader, loader, Loader(stream)) for row in flat(each) for n in row[1:]]
    assert len(set(draws)) == len(draws)


def test_another_ranks_state_cannot_restore_an_unseeded_generator():
    options = {"world_size": 2, "uneven": "allow"}
    first, second = (Loader(ShufflesThenShards(random.Random()), rank=r, **options) for r in (0, 1))
    second.load_state_dict(state_after(1, first))
    with pytest.raises(ValueError, match="its own state"):
        list(second)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("persistent", [False, True])
def test_workers_and_ranks_that_share_a_seed_on_purpose_agree_in_every_epoch(kind, persistent):
    options = {"num_workers": 2, "persistent_workers": persistent, "seed": 0, "uneven": "allow"}
    options["stream_generators"] = "keep"
    ranks = [
        Loader(ShufflesThenShards(kind(42)), 4, rank=r, world_size=2, **options) for r in (0, 1)
    ]
    for loader in ranks:
        next(iter(loader))  # Leaves each worker's generator at another place.
    first, second = (flat(itertools.chain(*ranks)) for _ in range(2))
    assert sorted(first) == sorted(second) == list(range(60))
    assert first != second


@pytest.mark.parametrize("kind", KINDS)
def test_a_stream_that_divides_itself_among_ranks_unknown_to_the_loader(kind, anywhere):
    for rank in range(2):
        expected = list(ShufflesThenShards(kind(42), (rank, 2)))
        assert flat(Loader(ShufflesThenShards(kind(42), (rank, 2)), 4, **anywhere)) == expected


def test_ranks_of_a_launcher_agree_although_their_loaders_have_different_seeds(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    ranks = [Loader(ShufflesThenShards(random.Random(1), (r, 2)), 4, seed=r) for r in (0, 1)]
    assert sorted(flat(itertools.chain(*ranks))) == list(range(60))


@pytest.mark.parametrize("seed", [None, 3])
def test_a_stream_with_a_seeded_generator_resumes_in_a_later_epoch(seed):
    original = Loader(ShufflesThenShards(random.Random(1), (0, 1)), 4, seed=seed)
    list(original)
    batches = iter(original)
    next(batches)
    loader = Loader(ShufflesThenShards(random.Random(1), (0, 1)), 4, num_workers=2)
    loader.load_state_dict(original.state_dict())
    assert [flat(loader), flat(loader)] == [flat(batches), flat(original)]


def test_a_stream_with_an_unseeded_generator_resumes(anywhere):
    streams = [ShufflesThenShards(random.Random(), (0, 1)) for _ in range(2)]
    original, loader = (Loader(stream, 4, **anywhere) for stream in streams)
    batches = iter(original)
    next(batches)
    loader.load_state_dict(json.loads(json.dumps(original.state_dict())))
    assert flat(loader) == flat(batches)


def state_after(batches, loader):
    assert len(list(itertools.islice(loader, batches))) == batches
    return loader.state_dict()


@pytest.mark.parametrize("num_workers", [0, 2])
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda n: {"dataset": Stream(range(n))}, "stream ends before"),
        (lambda n: {"dataset": Shards(range(n), range(n))}, "stream ends before"),
        (lambda n: {"dataset": Calls(1, str), "sampler": [0.5] * n}, "sampler ends before"),
        (lambda n: {"dataset": Stream(range(n, 100))}, "other samples"),
        (lambda n: {"dataset": Unrepeatable(10_000)}, "other samples"),
    ],
)
def test_a_state_that_no_longer_fits_is_refused(make, message, num_workers):
    loader = Loader(batch_size=2, num_workers=num_workers, **make(4))
    # A state fits any worker count, unless the stream shards itself.
    saved_with = num_workers if isinstance(loader.dataset, Shards) else 0
    loader.load_state_dict(
        state_after(10, Loader(batch_size=2, num_workers=saved_with, **make(40)))
    )
    with pytest.raises(ValueError, match=message):
        list(loader)


def test_a_count_beyond_a_map_style_dataset_is_refused():
    loader = Loader(range(4), 2)
    loader.load_state_dict({**loader.state_dict(), "batch": 3})
    with pytest.raises(ValueError, match="ends before"):
        iter(loader)


@pytest.mark.parametrize("dataset", [Stream(range(12)), Shards(range(0, 12, 2), range(1, 12, 2))])
def test_one_ranks_state_serves_the_others(dataset):
    first, second = (Loader(dataset, 2, rank=r, world_size=2, uneven="allow") for r in (0, 1))
    second.load_state_dict(state_after(1, first))
    assert flat(second) == [5, 7, 9, 11]


@pytest.mark.parametrize("options", [{}, {"num_workers": 2, "persistent_workers": True}])
def test_an_iterator_serves_one_epoch_even_if_that_was_cut_short(options):
    with Loader(map(int, range(20)), 2, **options) as loader:
        assert next(iter(loader)).tolist() == [0, 1]
        with pytest.raises(RuntimeError, match="a map can be read only once"):
            iter(loader)


class Wrapper:
    def __init__(self, iterator):
        self.iterator = iterator

    def __iter__(self):
        yield from self.iterator


@pytest.mark.parametrize("options", [{}, {"num_workers": 2, "persistent_workers": True}])
@pytest.mark.parametrize("place", ["dataset", "sampler"])
def test_an_empty_epoch_after_a_full_one_is_an_error(place, options):
    with Loader(**{"dataset": range(4), place: Wrapper(iter(range(4)))}, **options) as loader:
        assert flat(loader) == [0, 1, 2, 3]
        with pytest.raises(RuntimeError, match="readable only once"):
            list(loader)


def test_an_epoch_in_which_every_batch_failed_is_not_called_empty():
    dataset = {0: 0}
    loader = Loader(dataset, sampler=[0])
    assert flat(loader) == [0]
    dataset.clear()
    batches = iter(loader)
    with pytest.raises(KeyError):
        next(batches)
    assert list(batches) == []


def test_an_iterator_that_rewinds_itself_and_a_sampler_that_says_it_is_empty_are_fine():
    class Rewinds:
        def __iter__(self):
            self.rest = iter(range(3))
            return self

        def __next__(self):
            return next(self.rest)

    loader = Loader(Rewinds())
    assert flat(loader) == flat(loader) == [0, 1, 2]
    assert flat(Loader(range(3), sampler=Rewinds())) == [0, 1, 2]
    sampler = [1]
    loader = Loader(range(3), sampler=sampler)
    assert flat(loader) == [1]
    sampler.clear()
    assert flat(loader) == []

"""One seed decides the order and every draw."""

import random
from functools import partial

import numpy as np
import pytest
from observe import flat
from specimens import Calls, Noise, Pair, Shards, Shuffled, Stream, at, from_globals, give_generator

from loadercheck.loaders.reference import Loader


def epochs(dataset, **options):
    with Loader(dataset, 3, **{"seed": 7, **options}) as loader:
        return [flat(loader), flat(loader)]


def draws(*runs):
    return [value for run in runs for epoch in run for sample in epoch for value in sample[1:]]


def test_one_seed_gives_the_same_order_and_draws_with_any_workers(workers):
    expected = epochs(Noise(14), shuffle=True)
    assert epochs(Noise(14), shuffle=True, persistent_workers=True, **workers) == expected


def test_a_stream_gets_the_same_draws_with_any_workers(workers):
    expected = epochs(Stream(Noise(14)))
    assert epochs(Stream(Noise(14)), persistent_workers=True, **workers) == expected


@pytest.mark.parametrize("num_workers", [1, 3])
def test_new_workers_for_each_epoch_change_nothing(num_workers):
    assert epochs(Noise(14), num_workers=num_workers) == epochs(Noise(14))


@pytest.mark.parametrize("dataset", [Noise(14), Stream(Noise(14)), Shards(*[Noise(5)] * 4)])
def test_no_draw_repeats_across_generators_batches_epochs_ranks_or_seeds(dataset):
    options = {"world_size": 2, "uneven": "allow", "stream_generators": "reseed"}
    runs = [
        epochs(dataset, seed=seed, rank=rank, num_workers=2 * rank, **options)
        for seed in (0, 1)
        for rank in (0, 1)
    ]
    assert len(set(draws(*runs))) == len(draws(*runs)) > 0


def test_each_epoch_and_each_seed_shuffles_anew():
    orders = [order for seed in (0, 1) for order in epochs(range(300), shuffle=True, seed=seed)]
    assert all(sorted(order) == list(range(300)) for order in orders)
    assert len(set(map(tuple, orders))) == 4


def test_without_a_seed_each_loader_draws_one_that_can_be_read_back():
    first, second = Loader(Noise(4)), Loader(Noise(4))
    assert first.seed != second.seed
    assert flat(first) == flat(Loader(Noise(4), seed=first.seed))


def test_the_seed_reaches_a_sampler():
    first, second = epochs(range(50), sampler=Shuffled(50))
    assert first != second
    assert epochs(range(50), sampler=Shuffled(50), num_workers=2) == [first, second]


def test_the_callers_generators_are_left_alone(anywhere):
    dataset = Noise(6)

    def states():
        legacy = [each.get_state() for each in (np.random, dataset.legacy)]
        python = [each.getstate() for each in (random, dataset.python)]
        arrays = [(keys.tolist(), rest) for _, keys, *rest in legacy]
        return python, arrays, dataset.of_the_class.bit_generator.state

    before = states()
    for _ in Loader(dataset, 2, sampler=Shuffled(6), seed=1, **anywhere):
        assert states() == before
    assert states() == before


def test_the_callers_draws_between_batches_change_nothing():
    batches = [(batch, random.random(), np.random.rand()) for batch in Loader(Noise(6), 3, seed=7)]
    assert flat(batch for batch, _, _ in batches) == epochs(Noise(6))[0]


def test_a_generator_from_worker_init_fn_is_seeded_too():
    options = {"seed": 1, "worker_init_fn": give_generator}
    values = flat(Loader(Calls(6, int), num_workers=2, **options))
    assert values == flat(Loader(Calls(6, int), num_workers=1, **options))
    assert len(set(values)) == 6


@pytest.mark.parametrize("function", [np.random.rand, random.random, partial(random.uniform, 0, 1)])
def test_a_global_generator_that_is_kept_as_a_transform_stays_the_global_one(function, workers):
    dataset = Calls(4, at, 2, function)
    expected = list(Loader(dataset, None, seed=1))
    assert list(Loader(dataset, None, seed=1, **workers)) == expected


def test_a_modules_generators_are_seeded(anywhere):
    expected = epochs(Calls(12, from_globals))
    assert epochs(Calls(12, from_globals), **anywhere) == expected
    assert len(set(draws(expected))) == 2 * 12 * 2


def test_without_a_seed_worker_init_fn_decides_the_draws_and_epochs_still_differ():
    options = {"num_workers": 2, "worker_init_fn": random.seed, "seed": None}
    first, second = epochs(Calls(6, lambda _: random.random()), **options)
    assert first == [each.random() for each in map(random.Random, (0, 1)) for _ in range(3)]
    assert epochs(Calls(6, lambda _: random.random()), **options) == [first, second]
    assert not set(first) & set(second)


def test_a_sampler_that_seeds_a_global_generator_gets_that_seeds_draws():
    class Seeds:
        def __iter__(self):
            random.seed(1)
            return (random.randrange(50) for _ in range(9))

    assert epochs(range(50), sampler=Seeds()) == [list(Seeds())] * 2


def past_many_items(generator):
    items = [*[(number,) for number in range(20_000)], Pair(generator, None)]
    return lambda _: items[-1].x.random()


def in_a_closure(generator):
    return lambda _: generator.random()


def in_slots(generator):
    class Slotted:
        __slots__ = ("generator",)

        def __call__(self, _):
            return self.generator.random()

    holder = Slotted()
    holder.generator = generator
    return holder


def down_a_long_chain(generator):
    chain = generator
    for _ in range(1200):
        chain = [chain]

    def sample(_):
        link = chain
        while isinstance(link, list):
            link = link[0]
        return link.random()

    return sample


@pytest.mark.parametrize("hide", [past_many_items, in_a_closure, in_slots, down_a_long_chain])
def test_generators_are_found_in_the_dataset_and_in_collate_fn(hide):
    def run(num_workers):
        sample, collate = hide(np.random.default_rng()), hide(random.Random())
        options = {"seed": 1, "num_workers": num_workers}
        return flat(Loader(Calls(4, sample), **options)) + list(
            Loader(range(4), collate_fn=collate, **options)
        )

    assert run(0) == run(2)
    assert len(set(run(2))) == 8

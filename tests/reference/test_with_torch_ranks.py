"""Loader in a process group. test_training.py has it in real training."""

import multiprocessing
import random
from datetime import timedelta

import pytest
from observe import PATIENCE, flat, lists
from specimens import Noise, Stream

from loadercheck.loaders.reference import Loader

torch = pytest.importorskip("torch")
data = pytest.importorskip("torch.utils.data")

from loadercheck.loaders.reference.torch import DataLoader  # noqa: E402

NUMBERS = range(64)


@pytest.fixture
def on_two_ranks(tmp_path, monkeypatch):
    """Return a function that gives each rank's samples or error, for `make(rank)`."""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    context = multiprocessing.get_context("fork")
    results, both_done = context.Queue(), context.Barrier(2)

    def train(rank, make):
        store, patience = f"file://{tmp_path}/store", timedelta(seconds=PATIENCE)
        torch.distributed.init_process_group("gloo", store, patience, 2, rank)
        try:
            results.put(flat(make(rank)))
        except Exception as error:
            results.put(str(error))
        both_done.wait(PATIENCE)

    def run(make):
        ranks = [context.Process(target=train, args=(rank, make)) for rank in (0, 1)]
        for process in ranks:
            process.start()
        outcomes = [results.get(timeout=PATIENCE) for _ in ranks]
        for process in ranks:
            process.join()
        return outcomes

    return run


def dividing(rank, dataset=NUMBERS, **options):
    return Loader(dataset, 4, rank=rank, world_size=2, **options)


def shuffled(rank):
    return random.Random(rank).sample(NUMBERS, len(NUMBERS))


@pytest.mark.parametrize(
    "make",
    [
        lambda rank: dividing(rank, shuffle=True),
        lambda rank: dividing(rank, sampler=data.RandomSampler(NUMBERS)),
        lambda rank: dividing(rank, Stream(NUMBERS), num_workers=2),
        lambda rank: dividing(rank, sampler=data.DistributedSampler(NUMBERS)),
        lambda _: Loader(NUMBERS, sampler=data.DistributedSampler(NUMBERS)),
        lambda _: Loader(
            NUMBERS, batch_sampler=data.BatchSampler(data.DistributedSampler(NUMBERS), 4, False)
        ),
        lambda rank: Loader(Stream(NUMBERS[rank::2]), world_size=1),
    ],
)
def test_each_sample_goes_to_one_rank(on_two_ranks, make):
    first, second = on_two_ranks(make)
    assert sorted(first + second) == list(NUMBERS)


@pytest.mark.parametrize("dataset", [NUMBERS, Stream(NUMBERS)])
def test_a_loader_that_is_told_nothing_of_the_ranks_refuses(on_two_ranks, dataset):
    for outcome in on_two_ranks(lambda _: Loader(dataset)):
        assert "pass rank and world_size, or world_size=1" in outcome


@pytest.mark.parametrize(
    "make",
    [
        lambda rank: dividing(rank, shuffle=True, seed=rank),
        lambda rank: dividing(rank, range(64 + 8 * rank)),
        lambda rank: dividing(rank, sampler=NUMBERS[rank::2]),
        lambda rank: dividing(rank, Stream(NUMBERS[rank::2])),
        lambda rank: dividing(rank, Stream(shuffled(rank)), num_workers=2),
    ],
)
def test_ranks_that_divide_different_data_are_refused(on_two_ranks, make):
    assert any("another rank has other data at step 0" in each for each in on_two_ranks(make))


def test_the_first_ranks_state_resumes_data_that_the_user_divided(on_two_ranks):
    def make(rank):
        return Loader(Stream(NUMBERS[rank::2]), 4, world_size=1)

    saver = make(0)
    next(iter(saver))

    def resumed(rank):
        loader = make(rank)
        loader.load_state_dict(saver.state_dict())
        return loader

    first, second = on_two_ranks(resumed)
    assert sorted(first + second) == list(NUMBERS[8:])


@pytest.mark.filterwarnings("ignore:the epoch's data starts again")
def test_all_ranks_start_again_if_lightnings_state_fits_only_one(on_two_ranks):
    shares = NUMBERS[:33], NUMBERS[33:]

    def resumed(rank):
        saver, loader = DataLoader(shares[0], 4), DataLoader(shares[rank], 4)
        next(iter(saver))
        loader.load_state_dict({**saver.state_dict(), "rank": 0, "unasked": True})
        return loader

    outcomes = on_two_ranks(resumed)
    assert all(list(share) in outcomes for share in shares)


def distributed(rank, dataset=NUMBERS, **options):
    return Loader(dataset, 4, sampler=data.DistributedSampler(dataset, 2, rank, False), **options)


def test_a_sampler_for_another_rank_is_refused():
    with pytest.raises(ValueError, match="already rank 1's share of 2"):
        distributed(1, world_size=2)


def test_ranks_of_a_distributed_sampler_draw_apart_and_resume_from_one_state():
    first, second = (flat(distributed(rank, Noise(8), seed=0)) for rank in (0, 1))
    assert len({row[1] for row in first + second}) == 8
    saver, other = distributed(0), distributed(1)
    next(iter(saver))
    other.load_state_dict(saver.state_dict())
    assert lists(other) == lists(distributed(1))[1:]


def test_batches_whose_keys_share_32_bits_draw_apart():
    draws, seeder = set(), Loader.seeder_class()
    with seeder.borrowed():
        for key in (bytes(32), bytes(20) + b"\1" * 12):
            seeder.seed(key, often=True)
            draws.update(torch.rand(700, dtype=float).tolist())
    assert len(draws) == 1400

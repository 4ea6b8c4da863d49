"""Tensors, generators, datasets and samplers from torch, with DataLoader as the oracle."""

import multiprocessing
from itertools import islice

import pytest
from observe import descriptors, flat, lists
from specimens import Calls, Pair

from loadercheck.loaders.reference import Loader, default_collate

torch = pytest.importorskip("torch")
data = pytest.importorskip("torch.utils.data")

from torch_specimens import Augmented, DividesItself, SeedsLazily  # noqa: E402


def test_tensors_arrive_and_torch_is_seeded_alike_with_any_workers(workers):
    before = torch.get_rng_state()
    alone = Loader(Augmented(8), 2, seed=1)
    expected = [*alone, *alone]
    with Loader(Augmented(8), 2, seed=1, persistent_workers=True, **workers) as loader:
        batches = [*loader, *loader]
    assert torch.equal(torch.get_rng_state(), before)
    for batch, wanted in zip(batches, expected, strict=True):
        assert torch.equal(batch["large"], wanted["large"])
        assert torch.equal(batch["draws"], wanted["draws"])
        assert batch["threads"].tolist() == [1, 1]
    assert len(set(torch.cat([batch["draws"] for batch in batches]).flatten().tolist())) == 32


def test_a_generator_from_torchs_worker_seed_differs_by_worker_epoch_and_rank():
    loaders = [Loader(SeedsLazily(8), 2, num_workers=2, rank=r, world_size=2) for r in (0, 1)]
    assert len({draw for loader in loaders * 2 for draw in flat(loader)}) == 16


def test_a_stream_that_asks_torch_for_its_worker_arrives_once(anywhere):
    assert flat(Loader(DividesItself(), 2, **anywhere)) == list(range(11))


@pytest.mark.parametrize("num_workers", [0, 2])
@pytest.mark.parametrize("size", [3, 20_000])
@pytest.mark.parametrize("dtype", ["float32", "int64", "bool", "bfloat16", "complex64"])
def test_tensors_collate_as_in_dataloader(dtype, size, num_workers):
    rows = torch.arange(8 * size).reshape(4, 2, size).to(getattr(torch, dtype))
    dataset = [{"pair": Pair(row, row.T), "scalar": row[0, 0], "name": "a"} for row in rows]
    ours = list(Loader(dataset, 2, num_workers=num_workers))
    theirs = list(data.DataLoader(dataset, 2))
    assert [batch.pop("name") for batch in ours] == [batch.pop("name") for batch in theirs]
    assert type(ours[0]["pair"]) is Pair
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


@pytest.mark.parametrize("size", [3, 20_000])
def test_tensors_are_never_cast_or_broadcast(size):
    first = torch.zeros(size)
    for odd in (first.double(), first[:1], first.numpy()):
        with pytest.raises(ValueError, match="samples 0 and 1 do not stack"):
            default_collate([first, odd])


def test_unusual_tensors_cross_from_a_worker():
    dense = torch.eye(200)
    sent = [dense.to_sparse(), dense.clone().requires_grad_(), dense.cfloat().conj(), dense[0, :0]]
    got = list(Loader(sent, None, num_workers=1))
    torch.testing.assert_close(got, sent, rtol=0, atol=0)
    assert got[1].requires_grad


@pytest.mark.parametrize("collate_fn", [None, data.default_collate])
def test_held_tensors_stay_intact_and_cost_no_descriptors(collate_fn):
    dataset = Calls(301, lambda index: torch.full((10_000,), index))
    batches = iter(Loader(dataset, num_workers=2, collate_fn=collate_fn))
    before = len(descriptors())
    views = [batch[0, -3:].add_(1) for batch in islice(batches, 300)]
    assert len(descriptors()) <= before
    assert lists(views) == [[index + 1] * 3 for index in range(300)]


def test_a_forked_worker_can_compute_after_the_parent_has_used_its_threads():
    square = torch.ones(400, 400)
    expected = (square @ square).exp2().isinf().sum()
    dataset = Calls(2, lambda _: (square @ square).exp2().isinf().sum())
    context = multiprocessing.get_context("fork")
    assert flat(Loader(dataset, num_workers=1, multiprocessing_context=context)) == [expected] * 2


def test_torchs_wrappers_load_as_in_dataloader():
    table = data.TensorDataset(torch.arange(12).reshape(6, 2), torch.arange(6))
    for dataset in (data.Subset(table, [5, 0, 3]), data.ConcatDataset([table, table])):
        ours = list(Loader(dataset, 2, num_workers=2))
        torch.testing.assert_close(ours, list(data.DataLoader(dataset, 2)))


def test_torchs_samplers_give_dataloaders_order():
    sampler = data.DistributedSampler(range(21), num_replicas=2, rank=1)
    batch_sampler = data.BatchSampler(sampler, 4, drop_last=True)
    for options in ({"batch_size": 4, "sampler": sampler}, {"batch_sampler": batch_sampler}):
        ours = Loader(range(21), num_workers=2, seed=3, **options)
        theirs = data.DataLoader(range(21), **options)
        for epoch in range(2):
            sampler.set_epoch(epoch)
            assert (len(ours), lists(ours)) == (len(theirs), lists(theirs))


@pytest.mark.parametrize(
    "make",
    [
        lambda: data.RandomSampler(range(40)),
        lambda: data.RandomSampler(range(40), generator=torch.Generator()),
        lambda: data.RandomSampler(range(40), replacement=True, num_samples=100),
        lambda: data.WeightedRandomSampler([1.0] * 40, 40),
    ],
)
def test_a_random_sampler_follows_the_seed_and_resumes(make):
    original = Loader(range(40), 4, sampler=make(), seed=1, num_workers=2)
    first = flat(original)
    assert first == flat(Loader(range(40), 4, sampler=make(), seed=1))
    batches = iter(original)
    head = flat(islice(batches, 3))
    resumed = Loader(range(40), 4, sampler=make(), seed=1)
    resumed.load_state_dict(original.state_dict())
    rest = flat(batches)
    assert flat(resumed) == rest
    assert head + rest != first

"""The torch class resumes with the samples that the uninterrupted loader goes on to give."""

import io
import json
import os
import random
from itertools import islice

import numpy as np
import pytest
from observe import Log, flat, lists
from specimens import Calls, Shuffled, Unrepeatable, gated

torch = pytest.importorskip("torch")
data = pytest.importorskip("torch.utils.data")

from torch_specimens import DividesItself, UnevenShares  # noqa: E402

from loadercheck.loaders.reference.torch import DataLoader  # noqa: E402


class Iterable(data.IterableDataset):
    def __init__(self, source):
        self.source = source

    def __iter__(self):
        return iter(self.source)


def draw(index):
    return torch.rand(1, dtype=float).item()


class Draws(data.IterableDataset):
    def __iter__(self):
        return map(draw, range(8))


def numbers(samples):
    return torch.tensor([number for number, _ in samples])


SETUPS = {
    "plain": dict,
    "shuffle": lambda: {"shuffle": True},
    "generator": lambda: {"shuffle": True, "generator": torch.Generator()},
    "python sampler": lambda: {"sampler": Shuffled(11)},
    "distributed": lambda: {"sampler": data.DistributedSampler(range(11), 1, 0)},
    "stream": lambda: {"dataset": UnevenShares(), "collate_fn": numbers},
    "datapipe": lambda: {
        "dataset": data.datapipes.iter.IterableWrapper(range(11)).shuffle().sharding_filter()
    },
}


def make(setup, **options):
    return DataLoader(**{"dataset": range(11), "batch_size": 3, **SETUPS[setup](), **options})


def saved(loader):
    return json.loads(json.dumps(loader.state_dict()))


def resumed(state, setup, **options):
    loader = make(setup, **options)
    loader.load_state_dict(state)
    return loader


@pytest.mark.parametrize("num_workers", [0, 2])
@pytest.mark.parametrize("setup", SETUPS)
def test_resuming_after_every_batch_of_a_later_epoch(setup, num_workers):
    original = make(setup, num_workers=num_workers)
    list(original)
    if setup == "distributed":
        original.sampler.set_epoch(1)
    batches = iter(original)
    torch.rand(3)  # As a model does, before a lazy sampler has drawn.
    epoch, states = zip(*[(batch.tolist(), saved(original)) for batch in batches], strict=True)
    for taken, state in enumerate(states, 1):
        loader = resumed(state, setup, num_workers=num_workers)
        assert saved(loader) == state
        assert lists(loader) == list(epoch[taken:])
    assert sorted(flat(loader)) == sorted(number for batch in epoch for number in batch)


@pytest.mark.parametrize(("before", "after"), [(2, 1), (0, 2), (1, 3), (2, 0)])
def test_a_map_style_dataset_resumes_with_all_of_another_number_of_workers(before, after):
    dataset = Calls(12, lambda index: (index, os.getpid()))
    original = DataLoader(dataset, None, num_workers=before)
    batches = iter(original)
    next(batches)
    loader = DataLoader(dataset, None, num_workers=after)
    loader.load_state_dict(saved(original))
    indices, readers = zip(*loader, strict=True)
    assert (indices, len(set(readers))) == (tuple(range(1, 12)), max(after, 1))


@pytest.mark.parametrize("options", [{}, {"num_workers": 1, "persistent_workers": True}])
@pytest.mark.parametrize("setup", ["shuffle", "generator"])
@pytest.mark.parametrize("taken", [None, 2])
def test_resuming_between_epochs_or_twice_in_one(setup, options, taken):
    original = make(setup, **options)
    list(original)
    batches = original if taken is None else iter(original)
    list(islice(batches, taken))
    state = saved(original)
    expected = lists(batches)
    torch.rand(3)
    before = torch.get_rng_state()
    loader = resumed(state, setup, **options)
    first = next(iter(loader)).tolist()
    loader = resumed(saved(loader), setup, **options)
    assert [first, *lists(loader)] == expected
    assert torch.equal(torch.get_rng_state(), before)
    if setup == "generator":
        assert lists(loader) == lists(original)


def test_a_caller_who_restores_torchs_generator_gets_the_later_epochs_too():
    original = make("shuffle")
    list(original)
    state, generator = saved(original), torch.get_rng_state()
    expected = [flat(original), flat(original)]
    torch.set_rng_state(generator)
    loader = resumed(state, "shuffle")
    assert [flat(loader), flat(loader)] == expected


def test_batches_that_were_overtaken_are_still_to_come(tmp_path):
    gate, log = tmp_path / "gate", Log(tmp_path / "log")
    dataset = Calls(12, lambda index: gated(gate, log, index) if index == 0 else index)
    original = DataLoader(dataset, num_workers=2, in_order=False)
    batches = iter(original)
    early = flat(islice(batches, 5))
    loader = DataLoader(range(12))
    loader.load_state_dict(saved(original))
    gate.touch()
    assert sorted(early + flat(loader)) == list(range(12))


@pytest.mark.parametrize("taken", [1, 6, 11])
def test_streams_resume_out_of_order(taken):
    original, loader = (DataLoader(DividesItself(), num_workers=2, in_order=False) for _ in "ab")
    early = flat(islice(original, taken))
    loader.load_state_dict(saved(original))
    assert sorted(early + flat(loader)) == list(range(11))


def test_a_state_opens_with_weights_only():
    original, file = make("generator"), io.BytesIO()
    batches = iter(original)
    next(batches)
    torch.save(original.state_dict(), file)
    state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    assert lists(resumed(state, "generator")) == lists(batches)


@pytest.mark.parametrize("num_workers", [0, 1])
@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ({"dataset": Iterable(range(40))}, {"dataset": Iterable(range(4))}, "stream ends before"),
        ({"dataset": Iterable(Unrepeatable(9999))}, {}, "other samples.*check_resume"),
        ({"sampler": range(11)}, {"sampler": range(11)[::-1]}, "another order"),
        ({"sampler": range(11)}, {"sampler": range(2)}, "sampler ends before"),
        ({}, {"batch_size": 2}, "batch_size"),
        ({}, {"dataset": range(12)}, "length"),
        ({}, {"generator": torch.Generator()}, "generators"),
    ],
)
def test_a_state_that_no_longer_fits_is_refused(before, after, message, num_workers):
    original = make("plain", num_workers=num_workers, **before)
    list(islice(original, 3))
    with pytest.raises(ValueError, match=message):
        list(resumed(saved(original), "plain", num_workers=num_workers, **{**before, **after}))


def test_the_check_of_a_stream_can_be_waived():
    original, loader = (DataLoader(Iterable(Unrepeatable(50)), 10) for _ in "ab")
    next(iter(original))
    loader.check_resume = False
    loader.load_state_dict(saved(original))
    assert len(list(loader)) == 4


@pytest.mark.parametrize("damage", [{"version": 1}, {"batch": -1}, {"settings": 3}])
def test_a_damaged_state_is_refused(damage):
    with pytest.raises(ValueError, match=next(iter(damage))):
        resumed({**saved(make("plain")), **damage}, "plain")


@pytest.mark.parametrize(("persistent", "epochs"), [(False, 0), (True, 0), (True, 1)])
def test_a_resume_repeats_no_earlier_draw(persistent, epochs):
    def make_loader():
        options = {"persistent_workers": persistent, "generator": torch.Generator()}
        return DataLoader(Calls(8, draw), None, num_workers=2, **options)

    first, second = make_loader(), make_loader()
    draws = [value for _ in range(epochs) for value in first]
    draws += islice(first, 4)
    second.load_state_dict(saved(first))
    draws += second
    assert len(set(draws)) == len(draws) == 8 * (epochs + 1)


@pytest.mark.parametrize(("streams", "taken"), [(False, None), (False, 3), (True, None)])
def test_a_job_that_is_restored_in_every_epoch_draws_afresh(streams, taken):
    def make_loader():
        dataset = Draws() if streams else Calls(8, draw)
        options = {"persistent_workers": True, "generator": torch.Generator()}
        return DataLoader(dataset, None, num_workers=1, **options)

    loader, draws = make_loader(), []
    for _ in range(4):
        draws += islice(loader, taken)
        state, loader = saved(loader), make_loader()
        loader.load_state_dict(state)
        draws += loader if taken else ()
    assert len(set(draws)) == len(draws) == 32


class Augments(data.IterableDataset):
    def __init__(self):
        self.generator = np.random.default_rng()

    def __iter__(self):
        return (draw(index) + self.generator.random() for index in range(8))


@pytest.mark.parametrize("options", [{}, {"num_workers": 2, "persistent_workers": True}])
def test_a_stream_that_augments_resumes_in_a_later_epoch(options):
    original, loader = (DataLoader(Augments(), 2, **options) for _ in "ab")
    list(original)
    batches = iter(original)
    list(islice(batches, 3))
    state, rest = saved(original), lists(batches)
    loader.load_state_dict(state)
    # Without workers the rest of the noise comes from the caller's generator.
    assert len(got := lists(loader)) == len(rest) > 0
    assert got == rest or not options


@pytest.mark.parametrize("num_workers", [0, 1])
def test_a_stream_resumes_past_a_batch_that_was_skipped(num_workers):
    samples = [[0], [1], [2], [], [4], [5], [6], [7]]
    stream = Iterable(list(map(torch.tensor, samples)))
    original, loader = (DataLoader(stream, 2, num_workers=num_workers) for _ in "ab")
    batches = iter(original)
    next(batches)
    with pytest.raises(RuntimeError, match="equal size"):
        next(batches)
    next(batches)
    loader.load_state_dict(saved(original))
    assert lists(loader) == [[[6], [7]]]


class Augmented(data.IterableDataset):
    def __iter__(self):
        return (index + random.random() for index in range(12))


def test_a_stream_that_draws_with_no_workers_is_resumed_twice():
    random.seed(0)
    whole = [batch.tolist() for batch in DataLoader(Augmented(), 2)]
    random.seed(0)
    state, seen = None, []
    for count in (1, 2, None):
        loader = DataLoader(Augmented(), 2)
        if state:
            random.seed(len(seen))  # As in a new process.
            loader.load_state_dict(state)
        seen += [batch.tolist() for batch in islice(loader, count)]
        state = loader.state_dict()
    assert seen == whole

"""The torch class gives what torch's own DataLoader gives, and errors where that would not."""

import copy
import inspect
import os
import pickle
import random
import signal
import threading
from collections import OrderedDict
from functools import partial
from itertools import islice

import numpy as np
import pytest
from mishaps import TwoArguments, kill_self
from observe import Log, descriptors, flat, lists, mappings, skipping_errors, wait_until
from specimens import Calls, Pair, at, gated, pid, throw

torch = pytest.importorskip("torch")
data = pytest.importorskip("torch.utils.data")

from torch_specimens import (  # noqa: E402
    DividesItself,
    Drawing,
    UnevenShares,
    double,
    draws,
    seed_by_worker,
)

from loadercheck.loaders.reference.digest import digest  # noqa: E402
from loadercheck.loaders.reference.torch import DataLoader  # noqa: E402

WORKERS = [{}, {"num_workers": 2}, {"num_workers": 2, "persistent_workers": True}]


def seeded():
    return torch.Generator().manual_seed(3)


def pipe():
    return data.datapipes.iter.IterableWrapper(range(21)).shuffle().sharding_filter().map(double)


SETUPS = {
    "plain": dict,
    "shuffle": lambda: {"shuffle": True, "drop_last": True},
    "generator": lambda: {"shuffle": True, "generator": seeded()},
    "unbatched": lambda: {"shuffle": True, "batch_size": None},
    "weighted": lambda: {"sampler": data.WeightedRandomSampler([1.0] * 14, 20)},
    "replacement": lambda: {"sampler": data.RandomSampler(range(14), True, 70, seeded())},
    "distributed": lambda: {"sampler": data.DistributedSampler(range(14), 3, 1)},
    "tensor sampler": lambda: {"sampler": torch.randperm(14)},
    "batch_sampler": lambda: {"batch_size": 1, "batch_sampler": torch.arange(14).split(5)},
    "worker_init_fn": lambda: {"worker_init_fn": seed_by_worker},
    "stream": lambda: {"dataset": UnevenShares()},
    "stream, drop_last": lambda: {"dataset": UnevenShares(), "drop_last": True},
    "stream, unbatched": lambda: {"dataset": UnevenShares(), "batch_size": None},
    "datapipe": lambda: {"dataset": pipe()},
    "datapipe, unshuffled": lambda: {"dataset": pipe(), "shuffle": False},
    "map datapipe": lambda: {"dataset": data.datapipes.map.SequenceWrapper(range(9))},
}


def described(value):
    """Spell out all that a program could see of a batch, so that == compares it."""
    if isinstance(value, torch.Tensor):
        strides = value.stride() if value.layout is torch.strided else None
        return type(value), value.dtype, value.shape, strides, value.to_dense().tolist()
    if isinstance(value, dict):
        return type(value), [(key, described(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [described(item) for item in value]
    return type(value), repr(value)


def history(kind, setup, **options):
    """A whole epoch, an abandoned one and a third, with the caller's own draws in between."""
    random.seed(1)
    np.random.seed(1)
    torch.manual_seed(1)
    loader = kind(**{"dataset": Drawing(14), "batch_size": 3, **SETUPS[setup](), **options})
    seen = []
    # How far torch's workers have read ahead when an epoch is abandoned is the same each time.
    for limit in (None, 1, None):
        batches = iter(loader)
        seen.append(draws())
        seen += [(described(batch), draws()) for batch in islice(batches, limit)]
    return seen


@pytest.mark.parametrize("options", WORKERS, ids=["no workers", "workers", "persistent"])
@pytest.mark.parametrize("setup", SETUPS)
def test_batches_and_draws_are_torchs(setup, options):
    ours = history(DataLoader, setup, **options)
    assert ours == history(data.DataLoader, setup, **options)
    assert len(ours) >= 6


@pytest.mark.parametrize("setup", ["shuffle", "datapipe"])
def test_spawned_workers_give_the_same(setup):
    options = {"num_workers": 1, "persistent_workers": True}
    spawned = history(DataLoader, setup, multiprocessing_context="spawn", **options)
    assert spawned == history(data.DataLoader, setup, **options)


def everything(size, index):
    block = torch.arange(size * 6).reshape(2, 3, size) + index
    array = block.numpy().copy()  # torch frees the original when it moves `block` to /dev/shm.
    return OrderedDict(
        tensors=[block, block.transpose(0, 2), block.bfloat16(), block > 9],
        arrays=(array, array.T, np.array(index), np.float32(index)),
        pair=Pair(index, index / 2),
        mixed=1.5 if index % 2 == 0 else 1,
        text=("a", b"b", True),
    )


@pytest.mark.parametrize("batch_size", [None, 2])
@pytest.mark.parametrize("size", [2, 3000])
def test_the_default_collate_is_torchs(size, batch_size):
    dataset = Calls(4, everything, size)
    ours, theirs = (
        kind(dataset, batch_size, num_workers=1) for kind in (DataLoader, data.DataLoader)
    )
    assert described(list(ours)) == described(list(theirs))


@pytest.mark.parametrize("size", [2, 20_000])
@pytest.mark.parametrize(
    "samples",
    [
        lambda size: [torch.zeros(size), torch.zeros(1)],
        lambda size: [np.zeros(size), np.zeros(1)],
        lambda size: [torch.ones(size).to_sparse()] * 2,
        lambda size: [np.zeros(size, "U1")] * 2,
        lambda size: [None, None],
    ],
)
def test_what_torch_cannot_collate_fails_in_the_same_way(samples, size):
    with pytest.raises((RuntimeError, TypeError)) as theirs:
        list(data.DataLoader(samples(size), 2))
    with pytest.raises(theirs.type) as ours:
        list(DataLoader(samples(size), 2, num_workers=1))
    assert str(ours.value) == str(theirs.value)


def test_a_collate_function_that_the_user_registered_is_used(monkeypatch):
    functions = data._utils.collate.default_collate_fn_map
    monkeypatch.setitem(functions, torch.Tensor, lambda batch, **_: len(batch))
    assert list(DataLoader(torch.zeros(3, 20_000), 2, num_workers=1)) == [2, 1]


def test_getitems_gets_the_samplers_batch_and_its_result_goes_to_collate_fn():
    class Columns(data.Dataset):
        def __getitems__(self, indices):
            return {"kind": type(indices).__name__, "rows": indices.tolist()}

    options = {"batch_sampler": [np.arange(3)], "collate_fn": dict, "num_workers": 1}
    assert list(DataLoader(Columns(), **options)) == [{"kind": "ndarray", "rows": [0, 1, 2]}]


def test_it_is_built_and_rebuilt_as_torchs_is():
    assert inspect.signature(DataLoader.__init__) == inspect.signature(data.DataLoader.__init__)
    loader = DataLoader[int](range(6), 2, num_workers=1, persistent_workers=True)
    assert isinstance(loader, data.DataLoader)
    assert len(iter(loader)) == len(loader) == 3
    for clone in (copy.deepcopy(loader), pickle.loads(pickle.dumps(loader))):
        assert flat(clone) == flat(loader) == list(range(6))


def test_attributes_that_torch_lets_a_program_change_take_effect():
    loader = DataLoader(Calls(2, pid), None)
    assert list(loader) == [os.getpid()] * 2
    loader.num_workers, loader.prefetch_factor, loader.collate_fn = 2, 1, str
    assert len(set(loader) - {str(os.getpid())}) == 2


def test_pin_memory_without_an_accelerator_warns_as_torch_does():
    if torch.accelerator.is_available():
        pytest.skip("there is an accelerator")
    with pytest.warns(UserWarning, match="no accelerator is found"):
        assert flat(DataLoader(range(3), pin_memory=True, num_workers=1)) == [0, 1, 2]


def test_with_an_accelerator_each_batch_is_asked_to_pin_itself(monkeypatch):
    class Batch(list):
        def pin_memory(self):
            return ["pinned", *self]

    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("cuda"))
    assert list(DataLoader(range(2), 2, collate_fn=Batch, pin_memory=True)) == [["pinned", 0, 1]]


class Gated(data.IterableDataset):
    def __init__(self, gate):
        self.gate = gate

    def __iter__(self):
        if data.get_worker_info().id == 0:
            wait_until(self.gate.exists)
        return iter(DividesItself())


def test_out_of_order_a_slow_batch_holds_up_only_its_own_worker(tmp_path):
    gate, log = tmp_path / "gate", Log(tmp_path / "log")
    dataset = Calls(12, lambda index: gated(gate, log, index) if index == 0 else index)
    batches = iter(DataLoader(dataset, num_workers=2, in_order=False))
    early = flat(islice(batches, 9))
    gate.touch()
    assert 0 not in early
    assert sorted(early + flat(batches)) == list(range(12))


def test_out_of_order_a_slow_stream_holds_up_nothing(tmp_path):
    batches = iter(DataLoader(Gated(tmp_path / "gate"), num_workers=2, in_order=False))
    assert flat(islice(batches, 5)) == [1, 3, 5, 7, 9]
    (tmp_path / "gate").touch()
    assert flat(batches) == [0, 2, 4, 6, 8, 10]


def test_a_held_iterator_gives_up_the_persistent_workers_and_can_still_finish():
    loader = DataLoader(Calls(8, lambda n: (n, os.getpid())), None, **WORKERS[2])
    older = iter(loader)
    first = next(older)
    assert next(iter(loader)) == first
    assert [number for number, _ in older] == list(range(1, 8))


@pytest.mark.parametrize(
    ("mishap", "kind", "text"),
    [
        (partial(throw, StopIteration), RuntimeError, "not the end of the data"),
        (partial(throw, TwoArguments, "a.csv", 7), TwoArguments, "a.csv:7"),
        (threading.Lock, TypeError, "cannot pickle"),
        (partial(kill_self, signal.SIGKILL), RuntimeError, r"\(pid \d+\) is killed by signal"),
        (partial(os._exit, 0), RuntimeError, "exited unexpectedly"),
    ],
)
def test_what_would_hang_or_cut_an_epoch_is_an_error(mishap, kind, text):
    with pytest.raises(kind, match=text):
        list(DataLoader(Calls(8, at, 3, mishap), None, num_workers=2))


@pytest.mark.usefixtures("little_grace")
def test_a_timeout_has_torchs_words(tmp_path):
    dataset = Calls(2, gated, tmp_path / "never", Log(tmp_path / "log"))
    with pytest.raises(RuntimeError, match=r"DataLoader timed out after 0\.01 seconds"):
        list(DataLoader(dataset, num_workers=1, timeout=0.01))


def test_after_a_timeout_the_caller_may_wait_longer(tmp_path):
    dataset = Calls(2, gated, tmp_path / "gate", Log(tmp_path / "log"))
    batches = iter(DataLoader(dataset, num_workers=1, timeout=0.01))
    with pytest.raises(RuntimeError, match="timed out"):
        next(batches)
    (tmp_path / "gate").touch()
    assert [got for got in skipping_errors(batches, 10_000) if type(got) is list] == [[0], [1]]


class Faulty(data.IterableDataset):
    def __init__(self, mishap, generator):
        self.mishap, self.generator = mishap, generator

    def __iter__(self):
        samples = map(partial(at, 4, self.mishap), range(11))
        return (sample for sample in samples) if self.generator else samples


@pytest.mark.parametrize("options", WORKERS)
@pytest.mark.parametrize("generator", [False, True])
@pytest.mark.parametrize("mishap", [str, partial(throw, OSError)])
def test_a_loop_that_skips_a_streams_bad_batches_gets_what_torch_gives(mishap, generator, options):
    stream = Faulty(mishap, generator)
    ours, theirs = (kind(stream, 3, **options) for kind in (DataLoader, data.DataLoader))
    assert skipping_errors(ours) == skipping_errors(theirs)


@pytest.mark.parametrize("size", [4, 40_000])
@pytest.mark.parametrize(
    "wrap", [torch.clone, torch.t, partial(torch.nn.Parameter, requires_grad=False)]
)
@pytest.mark.parametrize(
    "name", ["float8_e4m3fn", "float8_e5m2", "uint16", "complex32", "bfloat16"]
)
@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_types_that_numpy_lacks_arrive(name, wrap, size):
    sample = wrap((torch.arange(2 * size).reshape(2, size) % 5).float().to(getattr(torch, name)))
    (got,) = DataLoader([sample], None, num_workers=1)
    assert (type(got), got.dtype) == (type(sample), sample.dtype)
    assert torch.equal(got.to(torch.complex64), sample.to(torch.complex64))


@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr])
@pytest.mark.filterwarnings("ignore:Sparse")
def test_a_sparse_sample_is_checked_without_being_made_dense(layout):
    def graph(value):
        edges = torch.sparse_coo_tensor([[0], [1]], [value], (1000, 10**12))
        return edges.to_sparse(layout=layout)

    assert digest(graph(1.0)) == digest(graph(1.0)) != digest(graph(2.0))


def test_a_sampler_that_is_used_up_is_an_error():
    loader = DataLoader(range(4), sampler=iter(range(4)))
    assert flat(loader) == [0, 1, 2, 3]
    with pytest.raises(RuntimeError, match="readable only once"):
        flat(loader)


@pytest.mark.parametrize("collate_fn", [None, lambda batch: data.default_collate(batch)])
def test_held_batches_stay_intact_and_cost_no_descriptor_or_shared_file(collate_fn):
    dataset = Calls(101, lambda index: torch.full((10_000,), index))
    batches = iter(DataLoader(dataset, num_workers=2, collate_fn=collate_fn))
    before = len(descriptors()), mappings().count("/dev/shm")
    held = list(islice(batches, 100))
    assert len(descriptors()) <= before[0]
    assert mappings().count("/dev/shm") <= before[1]
    assert lists(batch.unique() for batch in held) == [[index] for index in range(100)]


def test_workers_have_offsets_of_their_own_in_an_open_file(tmp_path):
    (tmp_path / "bytes").write_bytes(bytes(range(9)))
    with open(tmp_path / "bytes", "rb", buffering=0) as file:
        assert flat(DataLoader(Calls(4, lambda _: file.read(1)[0]), num_workers=2)) == [0, 0, 1, 1]

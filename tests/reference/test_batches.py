"""A batch is the caller's to keep, and what is in flight is bounded."""

import gc
import os
from functools import partial
from itertools import islice

import numpy as np
import pytest
from observe import Log, descriptors, flat, mappings, skipping_errors, slots, wait_until
from specimens import Calls, growing, image, throw

from loadercheck.loaders.reference import Loader, iterator


def test_a_view_keeps_its_batch_intact_and_writable(workers):
    views = []
    with Loader(Calls(80, image), 2, **workers) as loader:
        for number, batch in enumerate(loader):
            if number % 3 == 0:
                batch += 1000
                views.append(memoryview(batch[1, 2]) if number % 2 else batch[1].T[::2])
    for place, view in enumerate(map(np.asarray, views)):
        assert (view == 1000 + 6 * place + 1).all()
        view[...] = 0


def test_thousands_of_batches_cost_no_descriptors_and_few_mappings(workers, tmp_path):
    log = Log(tmp_path / "pids")
    gc.collect()  # What earlier tests left must not go while we count.
    batches = iter(Loader(Calls(2001, image), worker_init_fn=log.add_pid, **workers))
    before = len(descriptors()), slots()
    held = [next(batches) for _ in range(2000)]
    assert len(descriptors()) <= before[0]
    assert 0 < slots() - before[1] < 32
    assert all(slots(worker) - before[1] < 16 for worker in log.read())
    assert all((batch == index).all() for index, batch in enumerate(held))
    assert all(batch.flags.writeable for batch in held)


def test_a_long_epoch_reuses_a_few_slots_and_none_is_in_dev_shm(tmp_path):
    gc.collect()
    log, before, shm = Log(tmp_path / "pids"), slots(), mappings().count("/dev/shm")
    batches = iter(Loader(Calls(400, image), worker_init_fn=log.add_pid, num_workers=2))
    for index in range(300):
        batch = next(batches)
        assert batch[0, 0, 0, 0] == index
    assert 0 < slots() - before <= 2 * 3
    for process in ("self", *log.read()):
        assert mappings(process).count("/dev/shm") <= shm


@pytest.mark.parametrize("prefetch_factor", [1, 3])
def test_prefetch_fills_up_and_goes_no_further(prefetch_factor, tmp_path):
    log = Log(tmp_path / "loaded")
    with Loader(Calls(99, log.add), num_workers=2, prefetch_factor=prefetch_factor) as loader:
        batches = iter(loader)
        next(batches)
        wait_until(lambda: len(log.read()) >= 2 * prefetch_factor + 1)
    assert sorted(log.read()) == list(range(2 * prefetch_factor + 1))


def test_the_sampler_is_read_no_further_than_the_prefetch(workers):
    sampler = iter(range(99))
    batches = iter(Loader(range(99), sampler=sampler, prefetch_factor=3, **workers))
    next(batches)
    assert next(sampler) == 2 * 3 + 1


@pytest.mark.parametrize("batch_size", [None, 1])
def test_batches_may_change_size(batch_size):
    for index, batch in enumerate(Loader(Calls(30, growing), batch_size, num_workers=1)):
        for key, expected in growing(index).items():
            assert np.array_equal(batch[key].ravel(), expected)


def test_a_batch_stays_intact_in_a_process_forked_while_it_was_held():
    batches = iter(Loader(Calls(40, image), num_workers=1))
    batch = next(batches)
    wait, go = os.pipe()
    child = os.fork()
    if not child:
        os.close(go)
        os.read(wait, 1)
        os._exit(int(batch.any()))
    del batch
    try:
        assert sum(1 for _ in batches) == 39
    finally:
        os.close(go)
        os.close(wait)
    assert os.waitpid(child, 0)[1] == 0


def test_neither_side_of_a_fork_sees_what_the_other_writes_to_a_batch():
    batches = iter(Loader(Calls(40, image), num_workers=1))
    batch = next(batches)
    batch += 1
    wait, go = os.pipe()
    child = os.fork()
    if not child:
        os.close(go)
        os.read(wait, 1)
        intact = (batch == 1).all()
        batch[...] = -1
        os._exit(int(not intact))
    batch[0, 0] = 2
    os.close(go)
    os.close(wait)
    assert os.waitpid(child, 0)[1] == 0
    assert batch[0, :, -1, -1].tolist() == [2, 1, 1]
    del batch
    assert all((later == index).all() for index, later in enumerate(batches, 1))


def test_a_worker_that_changes_batches_of_an_earlier_loader_changes_only_its_copy():
    kept = list(Loader(Calls(4, image), num_workers=1))
    list(Loader(Calls(4, lambda index: kept[index].fill(-1)), None, num_workers=2))
    assert all((batch == index).all() for index, batch in enumerate(kept))


def arrays(size):
    numbers = np.arange(size * 6).reshape(size, 6)
    kinds = ["?", "u1", ">i4", "f2", "c16", "M8[s]", "m8[ms]", "S3", "U5", "O", "i2,f8"]
    return [
        *(numbers.astype(kind) for kind in kinds),
        *(numbers.T, numbers[::-2], numbers[:0], np.array(1.5)),
        np.broadcast_to(numbers[0], (size, 6)),
        np.frombuffer(numbers.tobytes(), np.int64),
        np.ma.masked_less(numbers, 3),
    ]


@pytest.mark.parametrize("size", [2, 6000])
def test_any_array_arrives_equal_aligned_and_writable(size):
    sent = arrays(size)
    for place, array in enumerate(Loader(sent, None, num_workers=1)):
        expected = sent[place]
        assert (type(array), array.dtype) == (type(expected), expected.dtype)
        assert (array.shape, array.tolist()) == (expected.shape, expected.tolist())
        assert array.flags.writeable
        assert array.flags.aligned


def test_large_objects_that_are_not_arrays_arrive():
    sent = [os.urandom(1 << 20), "x" * 100_000, list(range(50_000))]
    assert list(Loader(sent, None, num_workers=1)) == sent


@pytest.mark.parametrize("num_workers", [0, 1])
def test_writing_to_a_batch_does_not_change_the_dataset(num_workers):
    for dataset in (np.zeros((2, 4)), np.zeros((2, 10_000))):
        for batch in Loader(dataset, num_workers=num_workers):
            batch += 1
        assert not dataset.any()


@pytest.mark.parametrize("length", [200, 203])
def test_batches_that_travel_together_keep_their_order_errors_and_state(length, monkeypatch):
    monkeypatch.setattr(iterator, "_QUICK", 60)
    large = partial(np.zeros, 100_000)
    actions = {90: partial(throw, KeyError), 150: large}
    dataset = Calls(length, lambda index: actions.get(index, lambda: np.array([index]))())
    with Loader(dataset, None, num_workers=3, persistent_workers=True) as loader:
        batches = iter(loader)
        assert flat(islice(batches, 70)) == list(range(70))
        assert 6 < len(batches.pending) <= 48
        assert loader.state_dict()["batch"] == 70
        del batches
        expected = [[index] for index in range(length)]
        expected[90], expected[150] = KeyError, large().tolist()
        assert skipping_errors(loader, 300) == expected

"""The arguments mean what they mean to DataLoader."""

import copy
import itertools
import multiprocessing
import pickle
import subprocess
import sys

import numpy as np
import pytest
from observe import Log, flat, lists
from specimens import Calls, Stream, after_the_next, count_up, identity, pid

from loadercheck.loaders.reference import Loader, default_collate, worker_info


def test_every_sample_arrives_once_and_in_order(anywhere):
    loader = Loader(range(10), 4, **anywhere)
    assert len(loader) == 3
    assert lists(loader) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]


def test_order_is_kept_when_later_batches_finish_first(tmp_path):
    log = Log(tmp_path / "finished")
    assert flat(Loader(Calls(6, after_the_next, log), num_workers=2)) == list(range(6))
    assert log.read().index(1) < log.read().index(0)


@pytest.mark.parametrize("num_workers", [0, 3])
@pytest.mark.parametrize(
    ("length", "options", "expected"),
    [
        (0, {}, []),
        (0, {"shuffle": True}, []),
        (2, {}, [[0], [1]]),
        (2, {"batch_size": 5}, [[0, 1]]),
        (2, {"batch_size": 5, "drop_last": True}, []),
        (5, {"batch_size": 2, "drop_last": True}, [[0, 1], [2, 3]]),
        (2, {"batch_size": None}, [0, 1]),
        (2, {"batch_size": None, "collate_fn": str}, ["0", "1"]),
        (5, {"batch_size": 2, "collate_fn": sum}, [1, 5, 4]),
        (3, {"batch_size": 2, "collate_fn": default_collate}, [[0, 1], [2]]),
        (5, {"batch_size": 2, "sampler": [4, 4, 1]}, [[4, 4], [1]]),
        (5, {"batch_size": 2, "sampler": [4, 4, 1], "drop_last": True}, [[4, 4]]),
        (5, {"batch_sampler": [[3], [0, 2, 1]]}, [[3], [0, 2, 1]]),
        (5, {"batch_size": None, "sampler": [[3, 1], [0]]}, [[3, 1], [0]]),
    ],
)
def test_batching(length, options, expected, num_workers):
    loader = Loader(np.arange(length), num_workers=num_workers, **options)
    assert lists(map(np.asarray, loader)) == expected
    assert len(loader) == len(expected)


def test_samplers_may_be_endless_and_keys_need_not_be_numbers():
    loader = Loader({"a": 1, "b": 2}, 3, sampler=itertools.cycle("ab"), num_workers=2)
    assert lists(itertools.islice(loader, 2)) == [[1, 2, 1], [2, 1, 2]]


def test_a_batch_sampler_may_refill_its_list():
    def refill():
        batch = [None]
        for batch[0] in range(6):
            yield batch

    assert flat(Loader(range(6), batch_sampler=refill(), num_workers=2)) == list(range(6))


def test_full_sockets_in_both_directions_do_not_deadlock():
    size = 7_000
    options = {"sampler": range(24 * size), "collate_fn": list, "prefetch_factor": 12}
    batches = Loader(range(10**12, 10**13), size, num_workers=2, **options)
    assert [batch[0] - 10**12 for batch in batches] == list(range(0, 24 * size, size))


def test_a_task_may_be_larger_than_a_packet():
    loader = Loader(range(100_000), 50_000, shuffle=True, num_workers=2)
    assert sorted(flat(loader)) == list(range(100_000))


def test_getitems_loads_a_batch_in_one_call():
    class Table(Calls):
        def __getitems__(self, indices):
            return [len(indices)] * min(len(indices), 3)

    assert lists(Loader(Table(3, int), 2)) == [[2, 2], [1]]
    for collate_fn in (None, list):
        with pytest.raises(ValueError, match=r"gave 3 for samples \[0, 1, 2, 3\]"):
            list(Loader(Table(4, int), 4, collate_fn=collate_fn))


@pytest.mark.parametrize("num_workers", [0, 2])
@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("kind", [dict, tuple, list, np.array])
def test_getitems_may_return_a_ready_batch(kind, size, num_workers):
    class Columns(Calls):
        def __getitems__(self, indices):
            columns = np.array(indices), -np.array(indices)
            return dict(zip("xy", columns, strict=True)) if kind is dict else kind(columns)

    dataset = Columns(size, int)
    (batch,) = Loader(dataset, size, collate_fn=lambda ready: ready, num_workers=num_workers)
    assert repr(batch) == repr(dataset.__getitems__(list(range(size))))
    if kind is dict:
        with pytest.raises(TypeError, match="pass a collate_fn"):
            list(Loader(dataset, size))


def test_worker_info_and_worker_init_fn(workers, tmp_path):
    log = Log(tmp_path / "started")
    options = {"worker_init_fn": log.add, "rank": 1, "world_size": 3}
    loader = Loader(Calls(6, identity), None, **options, **workers)
    assert list(loader) == [(0, 2, 1, 3), (1, 2, 1, 3)]
    assert sorted(log.read()) == [0, 1]
    assert worker_info() is None


def test_persistent_workers_start_once(workers, tmp_path):
    log = Log(tmp_path / "started")
    options = {"persistent_workers": True, "worker_init_fn": log.add_pid}
    with Loader(Calls(4, pid), **options, **workers) as loader:
        assert flat(loader) == flat(loader) == flat(loader)
        assert sorted(set(flat(loader))) == sorted(log.read())


def test_other_workers_see_changes_between_epochs():
    dataset = [1]
    loader = Loader(dataset, num_workers=1)
    assert flat(loader) == [1]
    dataset.append(2)
    assert flat(loader) == [1, 2]


def test_a_context_object_and_its_shared_values_work(method):
    context = multiprocessing.get_context(method)
    dataset = Calls(4, count_up, context.Value("i"))
    loader = Loader(dataset, num_workers=2, multiprocessing_context=context)
    assert sorted(flat(loader)) == [1, 2, 3, 4]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_loader_can_be_copied_for_another_process(clone):
    with Loader(range(8), 2, shuffle=True, num_workers=1, persistent_workers=True) as loader:
        list(loader)
        assert flat(clone(loader)) == flat(loader)


@pytest.mark.parametrize("drop_last", [False, True])
@pytest.mark.parametrize("source", ["plain", "shuffle", "sampler", "batch_sampler"])
def test_ranks_get_disjoint_shares(source, drop_last):
    for length, world_size in itertools.product(range(14), [1, 2, 3]):
        options = {"batch_size": 2, "drop_last": drop_last, "shuffle": source == "shuffle"}
        if source == "sampler":
            options["sampler"] = range(length)[::-1]
        if source == "batch_sampler":
            options = {"batch_sampler": [[index] for index in range(length)]}
        ranks, options["uneven"] = range(world_size), "allow"
        loaders = [Loader(range(length), rank=r, world_size=world_size, **options) for r in ranks]
        shares = [lists(loader) for loader in loaders]
        samples = sorted(sample for share in shares for batch in share for sample in batch)
        assert list(map(len, shares)) == list(map(len, loaders))
        if options.get("drop_last"):
            assert len(set(map(len, shares))) == 1
            assert len(set(samples)) == len(samples) == length - length % (2 * world_size)
        else:
            assert samples == list(range(length))


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"batch_size": 0}, ValueError),
        ({"batch_size": 2.0}, TypeError),
        ({"batch_size": True}, TypeError),
        ({"shuffle": "no"}, TypeError),
        ({"shuffle": True, "sampler": [0]}, ValueError),
        ({"sampler": 3}, TypeError),
        ({"batch_size": 2, "batch_sampler": [[0]]}, ValueError),
        ({"drop_last": True, "batch_sampler": [[0]]}, ValueError),
        ({"sampler": [0], "batch_sampler": [[0]]}, ValueError),
        ({"drop_last": True, "batch_size": None}, ValueError),
        ({"num_workers": -1}, ValueError),
        ({"collate_fn": "stack"}, TypeError),
        ({"worker_init_fn": 1}, TypeError),
        ({"timeout": -1, "num_workers": 1}, ValueError),
        ({"timeout": float("nan"), "num_workers": 1}, ValueError),
        ({"timeout": "1", "num_workers": 1}, TypeError),
        ({"timeout": 1}, ValueError),
        ({"prefetch_factor": 0, "num_workers": 1}, ValueError),
        ({"prefetch_factor": 2}, ValueError),
        ({"persistent_workers": True}, ValueError),
        ({"multiprocessing_context": "fork"}, ValueError),
        ({"multiprocessing_context": "thread", "num_workers": 1}, ValueError),
        ({"seed": -1}, ValueError),
        ({"seed": 1.5}, TypeError),
        ({"rank": 2, "world_size": 2}, ValueError),
        ({"world_size": 0}, ValueError),
        ({"uneven": "skip"}, ValueError),
        ({"shuffle": True, "dataset": Stream([])}, ValueError),
        ({"sampler": [0], "dataset": Stream([])}, ValueError),
        ({"dataset": 3}, TypeError),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_a_bad_argument_is_refused_by_name_at_construction(options, kind):
    with pytest.raises(kind, match=next(iter(options))):
        Loader(**{"dataset": range(4), **options})


def test_a_generator_is_refused_because_its_second_epoch_would_be_empty():
    with pytest.raises(TypeError, match="only once"):
        Loader(index for index in range(4))


def test_only_numpy_is_imported_and_the_start_method_stays_open():
    program = """if True:
        import multiprocessing, sys, numpy.random
        before = set(sys.modules)
        from loadercheck.loaders.reference import Loader
        list(Loader(range(2), num_workers=1))
        multiprocessing.set_start_method("spawn")
        for name in set(sys.modules) - before:
            if "site-packages" in (getattr(sys.modules[name], "__file__", None) or ""):
                print(name.partition(".")[0])
    """
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert set(output.split()) <= {"loadercheck", "numpy"}

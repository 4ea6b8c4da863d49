"""Whatever goes wrong with a sample reaches the caller, in its turn."""

import itertools
import re
import threading
from functools import partial

import pytest
from mishaps import (
    EXCEPTIONS,
    MISHAPS,
    TwoArguments,
    Unprintable,
    WillNotLoad,
    fail_to_start,
    recurse,
    suffer,
)
from observe import Log, alive, flat, printed, wait_until
from specimens import Calls, Stream, at, gated, throw

from loadercheck.loaders.reference import Loader


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return error


@pytest.fixture(scope="module")
def outcomes(workers):
    """One team meets every mishap, since the caller may go on after each."""
    with Loader(Calls(0, suffer), None, sampler=list(MISHAPS), **workers) as loader:
        batches = iter(loader)
        return {name: attempt(next, batches) for name in MISHAPS}


@pytest.mark.parametrize("name", EXCEPTIONS)
def test_an_exception_keeps_its_type_message_and_traceback(outcomes, name):
    error, original = outcomes[name], attempt(suffer, name)
    assert isinstance(error, LookupError if name == "local class" else type(original))
    assert type(error).__qualname__ == type(original).__qualname__
    assert str(error) == str(original)
    assert "in suffer" in printed(error)
    assert f"while loading sample {name!r}" in printed(error)


def test_an_exception_keeps_its_attributes_and_its_cause(outcomes):
    assert (outcomes["file"].errno, outcomes["file"].filename) == (2, "cat.jpg")
    assert outcomes["two arguments"].line == 7
    assert "KeyError: 'inner'" in printed(outcomes["chained"])


@pytest.mark.parametrize(
    ("name", "kind", "text"),
    [
        ("stop", RuntimeError, "StopIteration"),
        ("exit", RuntimeError, "SystemExit"),
        ("unprintable", Unprintable, "in suffer"),
        ("will not pickle", TypeError, "cannot pickle"),
        ("will not load", RuntimeError, "cannot be unpickled"),
    ],
)
def test_what_could_end_or_hang_an_epoch_is_an_error_that_names_it(outcomes, name, kind, text):
    assert isinstance(outcomes[name], kind)
    assert text in printed(outcomes[name])
    assert re.search(rf"while \w+ samples? \[?'{name}'", printed(outcomes[name]))


def test_the_caller_may_go_on_after_an_error(outcomes):
    assert outcomes["fine"] == "fine"


@pytest.mark.parametrize("num_workers", [0, 2])
@pytest.mark.parametrize("collate_fn", [None, list])
def test_stop_iteration_in_a_batch_is_an_error(collate_fn, num_workers):
    dataset = Calls(8, at, 5, partial(throw, StopIteration))
    batches = iter(Loader(dataset, 2, collate_fn=collate_fn, num_workers=num_workers))
    assert [list(next(batches)) for _ in range(2)] == [[0, 1], [2, 3]]
    with pytest.raises(RuntimeError, match=r"StopIteration.* sample 5"):
        next(batches)
    assert [list(batch) for batch in batches] == [[6, 7]]


@pytest.mark.parametrize("num_workers", [0, 2])
def test_stop_iteration_from_collate_fn_or_from_iter_is_an_error(num_workers):
    class Unstartable:
        def __iter__(self):
            raise StopIteration

    with pytest.raises(RuntimeError, match=r"collating samples \[0, 1\]"):
        list(Loader(range(4), 2, num_workers=num_workers, collate_fn=lambda _: next(iter(()))))
    with pytest.raises(RuntimeError, match="starting the stream"):
        list(Loader(Unstartable(), num_workers=num_workers))


def test_an_unprintable_exception_ends_a_stream_as_itself():
    with pytest.raises(Unprintable):
        list(Loader(Stream(Calls(2, at, 1, partial(throw, Unprintable)))))


def test_a_forked_worker_can_raise_a_class_that_only_the_test_knows():
    class Local(Exception):
        pass

    with pytest.raises(Local, match="mine"):
        list(Loader(Calls(2, at, 1, partial(throw, Local, "mine")), num_workers=1))


@pytest.mark.parametrize("num_workers", [0, 2])
def test_an_error_in_the_sampler_comes_after_the_batches_before_it(num_workers):
    sampler = Stream(Calls(9, at, 3, partial(throw, KeyError, "sampler")))
    batches = iter(Loader(range(9), sampler=sampler, num_workers=num_workers))
    assert flat(itertools.islice(batches, 3)) == [0, 1, 2]
    with pytest.raises(KeyError, match="sampler"):
        next(batches)
    with pytest.raises(RuntimeError, match="cannot continue"):
        next(batches)


def test_a_failed_start_is_reported_even_when_the_worker_has_long_gone(workers, tmp_path):
    gate, log = tmp_path / "gate", Log(tmp_path / "pids")
    batches = iter(Loader(range(8), worker_init_fn=partial(fail_to_start, gate, log), **workers))
    gate.touch()  # Now that each has tasks that it will never read.
    wait_until(lambda: len(log.read()) == 2 and not any(map(alive, log.read())))
    with pytest.raises(TwoArguments, match="start:") as caught:
        next(batches)
    assert "while starting worker" in printed(caught.value)


def test_a_failed_start_is_reported_even_with_nothing_to_load():
    with pytest.raises(RecursionError):
        list(Loader([], worker_init_fn=recurse, num_workers=2))


@pytest.mark.parametrize("start", ["spawn", "forkserver"])
def test_a_dataset_that_cannot_reach_its_worker_is_an_error(start):
    with pytest.raises(TypeError) as caught:
        iter(Loader([threading.Lock()], num_workers=1, multiprocessing_context=start))
    assert "must pickle" in printed(caught.value)
    with pytest.raises(ValueError, match="will not load"):
        list(Loader([WillNotLoad(), bytes(1 << 20)], num_workers=1, multiprocessing_context=start))


@pytest.mark.usefixtures("little_grace")
def test_a_timeout_names_the_worker_and_ends_the_iterator(workers, tmp_path):
    dataset = Calls(4, gated, tmp_path / "never", Log(tmp_path / "log"))
    batches = iter(Loader(dataset, timeout=0.01, **workers))
    with pytest.raises(TimeoutError, match=r"0.01 seconds waiting for worker 0 \(pid \d+\)"):
        next(batches)
    with pytest.raises(RuntimeError, match="cannot continue"):
        next(batches)

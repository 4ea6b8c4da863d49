"""Ctrl-C, or a signal handler's close(), on every line of starting, loading and stopping."""

import gc
import itertools
import multiprocessing
import os
import signal
import sys
from contextlib import contextmanager, suppress
from functools import partial

import pytest
from observe import PATIENCE, descriptors, flat
from specimens import Calls, at, image

from loadercheck.loaders import reference
from loadercheck.loaders.reference import Loader

# An exception in a finaliser is only printed, and an interrupt can leave a socket to one.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")

FOLDER = os.path.dirname(reference.__file__)
LENGTH = 5


@contextmanager
def on_line(visit, action):
    """Call `action` when the loader's code, in this process, reaches its `visit`-th new line."""
    seen, reached, pid = set(), [], os.getpid()

    def trace(frame, event, _):
        file = frame.f_code.co_filename
        # The search for generators holds nothing to clean up, and is slow when it is traced.
        if os.getpid() != pid or not file.startswith(FOLDER) or file.endswith("generators.py"):
            return None
        if event == "line" and not reached:
            seen.add((frame.f_code, frame.f_lineno))
            if len(seen) > visit:
                reached.append(f"{frame.f_code.co_filename}:{frame.f_lineno}")
                action()
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        yield reached
    finally:
        sys.settrace(previous)


def interrupt():
    raise KeyboardInterrupt


def make(**options):
    return Loader(Calls(LENGTH, image), None, timeout=PATIENCE, **options)


def numbers(batches):
    return [int(batch.max()) for batch in batches]


def assert_clean(children, where):
    assert set(multiprocessing.active_children()) <= children, where
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, []), where


def test_an_interrupt_while_workers_start_or_stop_leaves_none():
    children = set(multiprocessing.active_children())
    for visit in itertools.count():
        loader = make(num_workers=2)
        with suppress(KeyboardInterrupt), on_line(visit, interrupt) as where:
            list(loader)
            loader.close()
        loader.close()
        assert_clean(children, where)
        if not where:
            break
    assert visit > 200


@pytest.mark.parametrize("before", ["no workers", "an abandoned epoch"])
def test_the_epoch_after_an_interrupt_is_whole(before):
    for visit in itertools.count():
        with make(num_workers=1, persistent_workers=True) as loader:
            if before == "an abandoned epoch":
                next(iter(loader))
            with suppress(KeyboardInterrupt), on_line(visit, interrupt) as where:
                list(loader)
            assert numbers(loader) == list(range(LENGTH)), where
        if not where:
            break
    assert visit > 200


@pytest.mark.parametrize("num_workers", [0, 1])
def test_a_batch_that_an_interrupt_costs_is_never_passed_over(num_workers):
    for visit in itertools.count():
        with Loader(range(LENGTH), num_workers=num_workers) as loader:
            batches, got = iter(loader), []
            with suppress(KeyboardInterrupt), on_line(visit, interrupt) as where:
                got.append(next(batches))
            resumed = Loader(range(LENGTH))
            resumed.load_state_dict(loader.state_dict())
            assert flat([*got, *resumed]) == list(range(LENGTH)), where
            with suppress(RuntimeError):
                assert flat([*got, *batches]) == list(range(LENGTH)), where
        if not where:
            break
    assert visit > 50


def test_close_in_a_signal_handler_leaves_no_worker():
    children = set(multiprocessing.active_children())
    for visit in itertools.count():
        loader = make(num_workers=2)
        with on_line(visit, loader.close) as where:
            try:
                outcome = numbers(loader)
            except RuntimeError as error:
                outcome = str(error)
        assert outcome in (list(range(LENGTH)), "the loader is closed"), where
        assert_clean(children, where)
        if not where:
            break
    assert visit > 200


def test_an_answer_to_another_task_is_an_error():
    batches = iter(Loader(range(8), num_workers=1))
    batches.team.submit(batches.pending[0])
    assert [next(batches), next(batches)] == [0, 1]
    with pytest.raises(RuntimeError, match="sent batch 0 when batch 2 was due"):
        next(batches)


def test_ignoring_sigchld_costs_no_descriptors_and_hides_no_death(workers):
    list(Loader([0], **workers))  # multiprocessing keeps its own helpers.
    gc.collect()
    before = len(descriptors())
    previous = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert flat(Loader(range(4), **workers)) == [0, 1, 2, 3]
        with pytest.raises(RuntimeError, match=r"worker 1 \(pid \d+\) \w+ unexpectedly"):
            list(Loader(Calls(4, at, 1, partial(os._exit, 3)), **workers))
    finally:
        signal.signal(signal.SIGCHLD, previous)
    assert len(descriptors()) == before

"""Who keeps workers alive, and what is left when nobody does."""

import multiprocessing
import os
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import numpy as np
import pytest
from observe import PATIENCE, Log, alive, descriptors, flat, lists, mappings, slots, wait_until
from specimens import Calls, Stream, at, gated, image, pid, stall_from, throw

from loadercheck.loaders.reference import Loader

pytestmark = pytest.mark.usefixtures("no_collector")


def children():
    return {child.pid for child in multiprocessing.active_children()}


def test_an_iterator_outlives_its_loader_and_the_thread_that_made_it(workers):
    with ThreadPoolExecutor(1) as pool:
        batches = pool.submit(lambda: iter(Loader(range(12), **workers))).result()
    assert flat(batches) == list(range(12))


def test_dropping_frees_everything_without_the_collector(workers):
    list(Loader([0], **{**workers, "num_workers": 1}))  # multiprocessing keeps its own helpers.
    before = children(), len(descriptors()), slots(), threading.active_count()
    dataset = Calls(32, image)
    loader = Loader(dataset, 2, persistent_workers=True, **workers)
    batches = iter(loader)
    assert next(batches).shape == (2, 3, 64, 64)
    watched = [weakref.ref(each) for each in (dataset, loader, batches)]
    del dataset, loader, batches
    assert [each() for each in watched] == [None] * 3
    assert (children(), len(descriptors()), slots(), threading.active_count()) == before


@pytest.mark.parametrize("num_workers", [0, 2])
@pytest.mark.parametrize("failing", ["sample", "stream", "sampler", "sampler, not yet reported"])
def test_an_error_leaves_no_cycle(failing, num_workers):
    source = Calls(8, at, 2, partial(throw, KeyError))
    if failing.startswith("sampler"):
        batches = iter(Loader(range(8), sampler=Stream(source), num_workers=num_workers))
    else:
        dataset = Stream(source) if failing == "stream" else source
        batches = iter(Loader(dataset, num_workers=num_workers))
    try:
        next(batches) if failing.endswith("reported") else list(batches)
    except KeyError:
        failing += ", reported"
    watched = weakref.ref(batches)
    del batches
    assert failing.endswith("reported")
    assert watched() is None


def test_a_finished_iterator_has_no_workers_and_stays_finished():
    batches = iter(Loader(Calls(4, pid), num_workers=2))
    assert not any(map(alive, flat(batches)))
    assert list(batches) == []


def test_close_stops_workers_and_iterators_but_not_batches(workers):
    before = children()
    with Loader(Calls(32, image), 2, **workers) as loader:
        batches = iter(loader)
        batch = next(batches)
    loader.close()
    assert children() == before
    assert (batch[1] == 1).all()
    for use in (partial(next, batches), partial(iter, loader)):
        with pytest.raises(RuntimeError, match="closed"):
            use()


@pytest.mark.usefixtures("little_grace")
def test_close_wakes_a_thread_that_is_waiting(tmp_path):
    log = Log(tmp_path / "stalled")
    with ThreadPoolExecutor(1) as pool:  # noqa: SIM117
        with Loader(Calls(2, stall_from, 0, log), num_workers=1) as loader:
            waiting = pool.submit(list, loader)
            wait_until(log.read)
    assert "closed" in str(waiting.exception())


def test_iterators_are_independent(workers):
    options = {**workers, "num_workers": 1, "persistent_workers": True}
    with Loader(range(12), 2, shuffle=True, seed=1, **options) as loader:
        first, second = iter(loader), iter(loader)
        turns = [next(each) for _ in range(6) for each in (first, second)]
    alone = Loader(range(12), 2, shuffle=True, seed=1)
    assert [lists(turns[::2]), lists(turns[1::2])] == [lists(alone), lists(alone)]


def test_an_abandoned_epoch_leaves_nothing_in_the_next():
    alone = Loader(Calls(24, image), 2, shuffle=True, seed=1)
    with Loader(alone.dataset, 2, True, seed=1, persistent_workers=True, num_workers=2) as loader:
        for _ in range(20):
            assert (next(iter(loader)) == next(iter(alone))).all()


@pytest.mark.parametrize("taken", [0, 1])
def test_abandoned_epochs_do_not_pile_up_behind_a_worker(taken):
    before = slots()
    with Loader(Calls(24, image), 2, persistent_workers=True, num_workers=2) as loader:
        for _ in range(20):
            assert len(list(islice(iter(loader), taken))) == taken
        assert sum(len(batch) for batch in loader) == 24
        # For each worker: two batches ahead, and the one that the caller holds.
        assert 0 < slots() - before <= 2 * 3


@pytest.mark.usefixtures("little_grace")
def test_held_iterators_share_two_teams_and_an_older_one_carries_on(workers):
    before = children()
    with Loader(range(8), **{**workers, "num_workers": 1}) as loader:
        held = []
        for _ in range(4):
            held.append(iter(loader))
            assert next(held[-1]) == 0
            assert len(children() - before) == min(len(held), 2)
        assert flat(held[0]) == list(range(1, 8))


def test_an_older_iterator_over_a_stream_raises():
    with Loader(Stream(range(8)), num_workers=1) as loader:
        oldest, middle, newest = iter(loader), iter(loader), iter(loader)
        with pytest.raises(RuntimeError, match="lost its workers"):
            next(oldest)
        assert flat(middle) == flat(newest) == list(range(8))


@pytest.mark.usefixtures("little_grace")
def test_a_team_is_not_taken_from_a_thread_that_is_waiting_for_it(tmp_path):
    """Three threads would otherwise take each other's workers for ever."""
    gate, log, waiting = tmp_path / "gate", Log(tmp_path / "log"), threading.Event()

    class Team(Loader.team_class):
        def worker_for(self, task):
            if threading.current_thread() is not threading.main_thread():
                waiting.set()
            return super().worker_for(task)

    class Watched(Loader):
        team_class = Team

    with ThreadPoolExecutor(1) as pool:  # noqa: SIM117
        with Watched(Stream(Calls(2, gated, gate, log)), num_workers=1) as loader:
            batch = pool.submit(next, iter(loader))
            assert waiting.wait(PATIENCE)
            newer = [iter(loader), iter(loader)]
            gate.touch()
            assert batch.result() == 0
            assert flat(newer[1]) == [0, 1]


def test_two_threads_that_start_together_get_different_epochs():
    inside, second_asked = threading.Event(), threading.Event()

    class Held(Loader):
        def following(self, position):
            inside.set()
            assert second_asked.wait(PATIENCE)
            return super().following(position)

    class Announces:
        """Stands in for the loader's lock, to show that the second thread has reached it."""

        lock = threading.RLock()

        def __enter__(self):
            if inside.is_set():
                second_asked.set()
            self.lock.acquire()

        def __exit__(self, *_):
            self.lock.release()

    loader, alone = (kind(range(64), 8, shuffle=True, seed=1) for kind in (Held, Loader))
    loader._roster.lock = Announces()
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(flat, loader)
        assert inside.wait(PATIENCE)
        second = flat(loader)
    assert [first.result(), second] == [flat(alone), flat(alone)]


def test_threads_may_share_an_iterator():
    batches = iter(Loader(range(300), num_workers=2))
    with ThreadPoolExecutor(3) as pool:
        shares = list(pool.map(flat, [batches] * 3))
    assert sorted(sample for share in shares for sample in share) == list(range(300))


def test_a_forked_child_that_closes_the_loader_leaves_the_parents_workers_alone():
    loader = Loader(range(20), num_workers=2)
    batches = iter(loader)
    child = os.fork()
    if not child:
        try:
            loader.close()
            del batches
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert flat(batches) == list(range(20))


@pytest.mark.parametrize("parts", [2, 5])
def test_a_small_part_of_a_batch_does_not_keep_the_rest(parts):
    def sample(index):
        return [*[np.full(100_000, index)] * (parts - 1), np.full(10_000, index)]

    before = mappings().count("memfd:loader")
    labels = [batch[-1] for batch in Loader(Calls(6, sample), num_workers=2)]
    assert mappings().count("memfd:loader") == before
    assert [int(label.max()) for label in labels] == list(range(6))

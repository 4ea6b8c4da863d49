"""The datasets that keep a worker behind its consumer."""

import multiprocessing
import time
from functools import partial

import pytest

from loadercheck.fixtures.datasets import Trailing
from loadercheck.fixtures.scenarios.player import Samples
from loadercheck.fixtures.sync import Flag


@pytest.mark.parametrize("make", [Trailing, partial(Samples, stuck_at=None)])
def test_the_first_sample_is_not_read_while_the_consumer_wants_a_core(make):
    dataset, started, read = make(4), Flag(), Flag()
    dataset.behind.set()

    def work():
        started.set()
        dataset[0]
        read.set()

    worker = multiprocessing.get_context("fork").Process(target=work)
    worker.start()
    while not started.is_set():
        pass
    busy_until = time.monotonic() + 0.5
    while time.monotonic() < busy_until:
        pass
    too_early = read.is_set()
    worker.join()
    assert not too_early
    assert read.is_set()

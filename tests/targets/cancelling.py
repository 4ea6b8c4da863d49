"""A worker dies, and the caller cancels its futures while the executor is still failing them."""

import os
import signal
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool

from loadercheck.fixtures.checks import assert_each_once, samples_of
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.sync import Flag, await_quiet


class Fatal(Numbered):
    def __getitem__(self, index):
        if index:
            Flag().wait()  # So that the later batches stay pending.
        await_quiet([os.getppid()])
        os.kill(os.getpid(), signal.SIGKILL)


def after_a_workers_death(backend):
    healthy, set_exception = Numbered(8), Future.set_exception
    assert_each_once(backend.loader(healthy, batch_size=1), healthy)

    def let_the_caller_run(future, error):
        set_exception(future, error)
        await_quiet([os.getpid()])

    Future.set_exception = let_the_caller_run
    try:
        samples_of(backend.loader(Fatal(16), batch_size=1))
    except BrokenProcessPool:
        return
    raise AssertionError("the worker's death was not reported")

"""Faults that every tool is shown, each struck once a batch in the parent or in a worker."""

import ctypes
import functools
import os
import signal
import threading
from collections.abc import Callable
from typing import Any

from loadercheck import Backend
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.leaks import assert_no_growth, assert_workers_stay_flat
from loadercheck.loaders.reference import Loader

BATCHES = 100
libc = ctypes.PyDLL(None)  # It keeps the GIL during a call.


def nothing() -> None:
    pass


def lose_memory() -> None:
    # Through CPython, as an extension would: memray cannot see ctypes call malloc directly.
    ctypes.pythonapi.PyMem_RawMalloc(ctypes.c_size_t(256))


def deadlock() -> None:
    mutex = ctypes.create_string_buffer(64)
    libc.pthread_mutex_lock(mutex)
    libc.pthread_mutex_lock(mutex)


@functools.cache
def leave_a_daemon() -> None:
    if os.fork() == 0:
        os.setsid()
        os.closerange(0, 1024)
        signal.pause()


def block() -> None:
    threading.Event().wait()


# Each batch in the parent, each batch in a worker, each epoch in the parent.
Fault = Callable[[], object]
CASES: dict[str, tuple[Fault, Fault, Fault]] = {
    "no fault": (nothing, nothing, nothing),
    "256 bytes a batch in the parent": (lose_memory, nothing, nothing),
    "256 bytes a batch in a worker": (nothing, lose_memory, nothing),
    "a descriptor an epoch": (nothing, nothing, lambda: os.dup(0)),
    "a thread an epoch": (
        nothing,
        nothing,
        lambda: threading.Thread(target=block, daemon=True).start(),
    ),
    "a worker that blocks": (nothing, block, nothing),
    "a deadlock that holds the GIL": (deadlock, nothing, nothing),
    "a daemon left behind": (nothing, nothing, leave_a_daemon),
}


class Struck(Numbered):
    def __getitem__(self, index: Any) -> Any:
        CASES[os.environ["CASE"]][1]()
        return super().__getitem__(index)


@functools.cache
def loader() -> Loader:
    """Persistent, so that a leak in its worker adds up for any tool that looks there."""
    return Loader(Struck(BATCHES), num_workers=1, persistent_workers=True)


def epoch() -> None:
    each_batch, _, each_epoch = CASES[os.environ["CASE"]]
    for _batch in loader():
        each_batch()
    each_epoch()


def as_a_reproducer(backend: Backend) -> None:
    assert_no_growth(epoch, batches=BATCHES)
    assert_workers_stay_flat(backend, Struck, batch_size=1)

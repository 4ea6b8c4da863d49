"""Ranks, and loaders on ranks, that print errors or leave shared memory, or only seem to."""

import atexit
import multiprocessing
import os
import tempfile
import threading

import misbehaviour
from two_conditions import Plain

from loadercheck.fixtures.ranks import run_ranks

kept = []


def make_file():
    descriptor, path = tempfile.mkstemp(dir="/dev/shm")
    os.close(descriptor)
    return path


def prints_an_error(backend):
    run_ranks(lambda rank: misbehaviour.raise_in_finalizer(backend), 2)


def leaves_a_file(backend):
    run_ranks(lambda rank: make_file(), 2)


def cleans_up_at_exit(backend):
    def job(rank):
        atexit.register(os.unlink, make_file())
        kept.append(multiprocessing.get_context("spawn").Lock())

    worker = multiprocessing.get_context("fork").Process(target=threading.Event().wait, daemon=True)
    worker.start()
    with tempfile.TemporaryDirectory() as folder:
        run_ranks(job, 2)
        assert os.path.isdir(folder)
    assert worker.is_alive()


def is_killed_with_a_file(backend):
    run_ranks(lambda rank: rank.die_holding(make_file()), 2)


class Tidy(Plain):
    """Has shared memory for as long as it lives."""

    def __iter__(self):
        self.file = tempfile.NamedTemporaryFile(dir="/dev/shm")  # noqa: SIM115
        return super().__iter__()


class Untidy(Plain):
    """Prints an error on two ranks, and leaves a file on three."""

    def __del__(self):
        if vars(self).get("ranks") == 2:
            raise KeyError("in a finalizer")
        if vars(self).get("ranks") == 3:
            make_file()

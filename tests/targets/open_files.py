"""Datasets that hold a file open which has to be closed, for `--dataset`."""

import os
import sqlite3
import threading
import time
from pathlib import Path

import h5py


class Appending:
    """HDF5 marks the file as open, and SQLite keeps a log beside its own."""

    def __init__(self):
        self.file = h5py.File("data.h5", "a", libver="latest")
        self.index = sqlite3.connect("index.db")
        self.index.execute("pragma journal_mode=wal")
        self.index.execute("create table if not exists rows (number)")
        self.myself = self  # Only the collector can finalize it.

    def __len__(self):
        return 100

    def __getitem__(self, index):
        return index


class SlowToBuild(Appending):
    def __init__(self):
        super().__init__()
        Path("busy").touch()
        time.sleep(600)


def slow_on_a_rank():
    place = os.getenv("RANK"), os.getenv("WORLD_SIZE")
    return SlowToBuild() if place == ("0", "2") else range(100)


class SlowToRead(Appending):
    def __getitem__(self, index):
        Path("busy").touch()
        threading.Event().wait()

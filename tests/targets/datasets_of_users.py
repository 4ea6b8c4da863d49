"""Datasets as users write them. Each factory keeps its files in the cell's temporary folder."""

import functools
import http.client
import http.server
import os
import random
import sqlite3
import tempfile
import threading
import time
import zipfile
from pathlib import Path

import numpy as np

not_callable = 3


class Plain:
    def __len__(self):
        return 200

    def __getitem__(self, index):
        return {"image": np.full(8, index), "label": index % 10}


class Augmented(Plain):
    def __getitem__(self, index):
        return np.random.rand(4) + random.random(), index


class RarelyFlipped(Plain):
    def __getitem__(self, index):
        return np.random.default_rng().random() < 0.1, index


class HoldsGenerator(Plain):
    def __init__(self):
        self.generator = np.random.default_rng(0)

    def __getitem__(self, index):
        return self.generator.random() < 0.5, index


class DependsOnProcess(Plain):
    def __init__(self):
        self.parent = os.getpid()

    def __getitem__(self, index):
        return np.random.rand(), index + (os.getpid() != self.parent)


class Hoards(Plain):
    def __init__(self):
        self.seen = []

    def __getitem__(self, index):
        self.seen.append(np.ones(512))
        return index


class Caches(Plain):
    def __len__(self):
        return 100_000

    def __getitem__(self, index):
        return _cached(index)


@functools.lru_cache(maxsize=2048)
def _cached(index):
    return np.full(512, index)


class HugeAndSlow(Plain):
    def __len__(self):
        return 10**12

    def __getitem__(self, index):
        time.sleep(0.2)
        return index


class Broken(Plain):
    def __getitem__(self, index):
        if index == 199:
            raise StopIteration
        return index


class Locks(Plain):
    def __init__(self):
        self.lock = threading.Lock()


class Connected(Plain):
    def __init__(self):
        self.server = server = http.server.HTTPServer(
            ("127.0.0.1", 0), http.server.BaseHTTPRequestHandler
        )
        self.client = http.client.HTTPConnection("127.0.0.1", server.server_port)
        self.client.connect()

    def __getitem__(self, index):
        self.client.request("GET", f"/{index}")
        return self.client.getresponse().read()


class Stream:
    def __iter__(self):
        return iter(range(1000))


def long_list():
    return [f"images/{row:032}.jpg" for row in range(600_000)]


def nothing():
    return None


def _folder():
    return Path(tempfile.mkdtemp())


class ImageFolder:
    def __init__(self):
        from PIL import Image

        folder = _folder()
        for shade in range(24):
            Image.new("RGB", (16, 16), (shade * 8,) * 3).save(folder / f"{shade}.jpg")
        self.paths = sorted(folder.iterdir())

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        from PIL import Image

        with Image.open(self.paths[index]) as image:
            return image.convert("RGB").rotate(random.choice([0, 30, 60])), index


class Zip(Plain):
    def __init__(self, lazy=False):
        self.path = _folder() / "samples.zip"
        with zipfile.ZipFile(self.path, "w") as archive:
            for index in range(len(self)):
                archive.writestr(str(index), bytes([index]) * 4096)
        self.archive = None if lazy else zipfile.ZipFile(self.path)

    def __getitem__(self, index):
        self.archive = self.archive or zipfile.ZipFile(self.path)
        return self.archive.read(str(index))


LazyZip = functools.partial(Zip, lazy=True)


class Sqlite(Plain):
    def __init__(self):
        self.connection = sqlite3.connect(_folder() / "samples.db")
        with self.connection:
            self.connection.execute("create table samples (id integer primary key, value blob)")
            rows = [(index, bytes([index]) * 4096) for index in range(len(self))]
            self.connection.executemany("insert into samples values (?, ?)", rows)

    def __getitem__(self, index):
        return self.connection.execute("select * from samples where id = ?", [index]).fetchone()


class Hdf5(Plain):
    def __init__(self):
        import h5py

        path = _folder() / "samples.h5"
        with h5py.File(path, "w") as file:
            file["samples"] = np.arange(len(self) * 512).reshape(-1, 512)
        self.file = h5py.File(path)

    def __getitem__(self, index):
        return self.file["samples"][index]

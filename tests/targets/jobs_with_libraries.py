"""Datasets on real libraries, each in a sick and a healthy form."""

import atexit
import http.server
import os
import random
import tempfile
import threading
from pathlib import Path

import numpy as np
from torch.utils.data import DataLoader, Dataset, IterableDataset, get_worker_info

ROWS = 300


def _path(name):
    return str(Path(tempfile.mkdtemp(), name))


class Sized(Dataset):
    def __len__(self):
        return ROWS


class Frame(Sized):
    def __init__(self):
        import pandas as pd

        self.frame = pd.DataFrame({"id": range(ROWS), "text": [f"row {n}" for n in range(ROWS)]})

    def __getitem__(self, index):
        return self.frame.iloc[index].to_dict()


class FrameThatLogs(Frame):
    def __init__(self):
        super().__init__()
        self.log = []

    def __getitem__(self, index):
        self.log.append(self.frame.iloc[[index]].copy())
        return super().__getitem__(index)


def _table():
    import datasets

    return datasets.Dataset.from_dict({"id": range(ROWS), "text": ["a b c d e f g h"] * ROWS})


def hub_splits():
    return _table().train_test_split(0.2, seed=0)


def hub_stream():
    return _table().to_iterable_dataset(num_shards=4).shuffle(seed=0, buffer_size=50)


class WrappedHubStream(IterableDataset):
    def __init__(self):
        self.table = _table()

    def __iter__(self):
        return iter(self.table.shuffle(seed=random.getrandbits(31)))


class Tokenized(Sized):
    def __init__(self):
        from tokenizers import Tokenizer, models, pre_tokenizers

        self.table = _table()
        self.tokenizer = Tokenizer(models.WordLevel(dict(map(reversed, enumerate("abcdefgh")))))
        self.tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()

    def chance(self):
        return random.random()

    def __getitem__(self, index):
        ids = self.tokenizer.encode(self.table[index]["text"]).ids
        return [-1 if self.chance() < 0.3 else one for one in ids]


class TokenizedWithOneMask(Tokenized):
    masking = random.Random(0)

    def chance(self):
        return self.masking.random()


class OpenedInEachProcess(Sized):
    pid = handle = None

    def opened(self):
        if self.pid != os.getpid():
            self.pid, self.handle = os.getpid(), self.open()
        return self.handle


class Hdf5(OpenedInEachProcess):
    def __init__(self):
        import h5py

        self.path = _path("rows.h5")
        with h5py.File(self.path, "w") as file:
            file["rows"] = np.arange(ROWS * 64).reshape(ROWS, 64)

    def open(self):
        import h5py

        return h5py.File(self.path)

    def __getitem__(self, index):
        return self.opened()["rows"][index]


class Hdf5ThroughAFileObject(Hdf5):
    def __init__(self):
        import h5py

        super().__init__()
        self.file = open(self.path, "rb", buffering=0)  # noqa: SIM115
        self.rows = h5py.File(self.file)["rows"]
        atexit.register(self.rows.file.close)  # h5py crashes at exit otherwise.

    def __getitem__(self, index):
        return self.rows[index]


class Lmdb(OpenedInEachProcess):
    def __init__(self):
        import lmdb

        self.path = _path("rows")
        with lmdb.open(self.path) as store, store.begin(write=True) as writing:
            for row in range(ROWS):
                writing.put(b"%d" % row, bytes([row % 256]) * 4096)

    def open(self):
        import lmdb

        return lmdb.open(self.path, readonly=True, lock=False)

    def __getitem__(self, index):
        with self.opened().begin() as reading:
            return reading.get(b"%d" % index)


class LmdbThatKeepsValues(Lmdb):
    kept = {}  # noqa: RUF012

    def __getitem__(self, index):
        self.kept[len(self.kept)] = value = super().__getitem__(index)
        return value


class Parquet(IterableDataset):
    def __init__(self):
        import pyarrow as pa
        import pyarrow.parquet as pq

        self.path = _path("rows.parquet")
        pq.write_table(pa.table({"id": range(ROWS)}), self.path, row_group_size=60)

    def groups(self, count, worker, workers):
        return range(worker, count, workers)

    def __iter__(self):
        import pyarrow.parquet as pq

        info = get_worker_info()
        place = (info.id, info.num_workers) if info else (0, 1)
        with pq.ParquetFile(self.path) as file:
            for group in self.groups(file.num_row_groups, *place):
                yield from file.read_row_group(group).to_pylist()


class ParquetThatRoundsDown(Parquet):
    def groups(self, count, worker, workers):
        return range(worker * (count // workers), (worker + 1) * (count // workers))


class Images(Sized):
    def __init__(self):
        os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
        import albumentations

        steps = [albumentations.RandomCrop(8, 8), albumentations.HorizontalFlip()]
        self.transform = albumentations.Compose(steps)

    def __getitem__(self, index):
        return self.transform(image=np.arange(768, dtype=np.uint8).reshape(16, 16, 3))["image"]


def _seed_transform(worker):
    info = get_worker_info()
    info.dataset.transform.set_random_seed(info.seed % 2**32)


def images_seeded_in_each_worker():
    return DataLoader(Images(), 4, num_workers=2, worker_init_fn=_seed_transform)


class _Echo(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.path)))
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *words):
        pass


class Http(OpenedInEachProcess):
    def __init__(self):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Echo)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{server.server_port}"
        self[0]

    def open(self):
        import requests

        session = requests.Session()
        session.trust_env = False
        return session

    def __getitem__(self, index):
        return self.opened().get(f"{self.url}/{index}").text


class HttpWithOneSession(Http):
    session = None

    def opened(self):
        self.session = self.session or self.open()
        return self.session


def data_module(worker_init_fn=None):
    import lightning
    from jobs_on_torch import loader

    class Module(lightning.LightningDataModule):
        def setup(self, stage):
            self.train = loader(shuffle=True, worker_init_fn=worker_init_fn)

        def train_dataloader(self):
            return self.train

    return Module()


def data_module_seeded_by_id():
    from jobs_on_torch import seed_by_id

    return data_module(seed_by_id)

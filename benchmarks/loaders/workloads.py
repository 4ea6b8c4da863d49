"""What is loaded, and how a batch is checked."""

from __future__ import annotations

import copy
import io
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from loadercheck.loaders.reference import RecordIODataset, RecordIOWriter, pack_image, unpack_image

PHOTOS = 200
LEVEL = 0.95  # Equal, with an allowance for noise.
MARKS = 251  # Each sample carries its index modulo this prime, which fits a byte.


class Source:
    def __init__(self, length: int, folder: Path) -> None:
        self.length = length
        self.wrap: Callable[[Any], Any] | None = None

    def as_tensors(self) -> Source:
        """Return the same samples as tensors. Those that a collate_fn pads stay arrays."""
        source = copy.copy(self)
        source.wrap = import_module("torch").from_numpy
        return source

    def __len__(self) -> int:
        return self.length


class Vectors(Source):
    def __getitem__(self, index: int) -> Any:
        sample = np.full(16, index % MARKS, np.float32)
        return self.wrap(sample) if self.wrap else sample


class Images(Source):
    def __getitem__(self, index: int) -> Any:
        sample = np.full((3, 224, 224), index % MARKS, np.uint8)
        return self.wrap(sample) if self.wrap else sample


class Busy(Vectors):
    def __getitem__(self, index: int) -> Any:
        # The thread's own CPU time, so that waiting for the GIL or for a core is not work done.
        end = time.thread_time() + 0.001
        while time.thread_time() < end:
            sum(range(200))
        return super().__getitem__(index)


class Jpegs(Source):
    def __init__(self, length: int, folder: Path) -> None:
        super().__init__(length, folder)
        self.records = RecordIODataset(folder / "photos.rec")

    def __getitem__(self, index: int) -> Any:
        record = unpack_image(self.records[index % PHOTOS])
        image = np.array(Image.open(io.BytesIO(record.data)))
        return self.wrap(image) if self.wrap else image, index % MARKS


class Tokens(Source):
    def __getitem__(self, index: int) -> Any:
        length = 16 + index * 7919 % 497
        return {"tokens": np.arange(index, index + length), "label": index % MARKS}


def write_photos(folder: Path) -> None:
    rng = np.random.default_rng(0)
    with RecordIOWriter(folder / "photos.rec") as writer:
        for number in range(PHOTOS):
            coarse = Image.fromarray(rng.integers(0, 256, (28, 28, 3), np.uint8))
            encoded = io.BytesIO()
            coarse.resize((224, 224), Image.Resampling.BICUBIC).save(encoded, "JPEG", quality=90)
            writer.write(pack_image(number, encoded.getvalue(), number))


def stack(samples: Any) -> Any:
    if isinstance(samples[0], tuple):
        return [np.stack(column) for column in zip(*samples, strict=True)]
    return np.stack(samples)


def pad(samples: Any) -> Any:
    lengths = np.array([len(sample["tokens"]) for sample in samples])
    tokens = np.zeros((len(samples), lengths.max()), np.int64)
    for row, sample in zip(tokens, samples, strict=True):
        row[: len(sample["tokens"])] = sample["tokens"]
    mask = np.arange(tokens.shape[1]) < lengths[:, None]
    return {"tokens": tokens, "mask": mask, "label": np.array([each["label"] for each in samples])}


@dataclass(frozen=True)
class Workload:
    title: str
    source: type[Source]
    length: int
    batch_size: int
    target: float  # The least ratio to the fastest peer that meets the project's aim.
    torch_target: float  # The same for our DataLoader, against torch's.
    collate: Callable[[Any], Any] | None = None
    loop_target: float = 0  # The least ratio to the plain loop.


WORKLOADS = {
    "vectors": Workload("16 float32, batch 64", Vectors, 64_000, 64, 2, 2, loop_target=1),
    "images": Workload("3x224x224 uint8, batch 32", Images, 4_096, 32, 3, 2),
    "python": Workload("1 ms of Python, batch 16", Busy, 1_024, 16, LEVEL, LEVEL),
    "jpegs": Workload("JPEGs from RecordIO, batch 32", Jpegs, 2_048, 32, 1, LEVEL),
    "tokens": Workload("padded tokens, batch 32", Tokens, 16_000, 32, 1, LEVEL, pad),
}


def marks(batch: Any) -> Any:
    """Return the one element of each sample that says which sample it is."""
    if isinstance(batch, dict):
        return np.asarray(batch["label"])
    if isinstance(batch, list | tuple):
        return np.asarray(batch[1])
    return np.asarray(batch).reshape(len(batch), -1)[:, -1]


def arrays(batch: Any) -> list[Any]:
    if isinstance(batch, dict):
        return [np.asarray(batch[key]) for key in sorted(batch)]
    return [np.asarray(each) for each in (batch if isinstance(batch, list | tuple) else [batch])]

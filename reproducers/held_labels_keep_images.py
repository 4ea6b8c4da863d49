"""Keeping a batch's labels does not keep its images.

A loop that collects labels for a metric holds a small part of every batch. If all the arrays of
a batch share one block of memory, it holds the whole dataset.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from loadercheck import Backend, Leak, reproducer
from loadercheck.fixtures import allocator
from loadercheck.fixtures.checks import as_array, assert_each_once
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.readings import RESIDENT, SHARED, of_this_process

IMAGE = 1 << 20


class Labelled(Numbered):
    def __getitem__(self, index: Any) -> Any:
        return np.ones(IMAGE, np.uint8), super().__getitem__(index)


def stack_fields(samples: Any) -> Any:
    return [np.stack(field) for field in zip(*samples)]


def memory() -> int:
    allocator.release_free_pages()  # Labels in the heap would otherwise pin the freed images.
    reading = of_this_process()
    return reading[RESIDENT] + reading[SHARED]


def labels_of(batch: Any) -> Any:
    images, labels = batch
    as_array(images).max()  # A page counts as this process's once it has been read.
    return labels


@reproducer(
    kind="leaks",
    min_workers=1,
    timeout=60,
    memory="400 MiB",
    remedy="Copy what you keep of a batch.",
)
def held_labels_keep_images(backend: Backend) -> None:
    dataset = Labelled(32, width=2048)  # Labels that are large enough to travel as images do.
    kept = list(map(labels_of, backend.loader(dataset, batch_size=4, collate_fn=stack_fields)))
    assert_each_once(kept, dataset)
    holding = memory()
    kept.clear()
    if (freed := holding - memory()) > len(dataset) * IMAGE / 2:
        raise Leak(f"0.5 MiB of labels kept {freed >> 20} MiB of memory")

"""What `__getitems__` returns reaches `collate_fn` as it is.

A table can read a whole batch at once, and return it as a dict of columns for `collate_fn` to pass
on. A loader that takes the result for a list of samples hands over the dict's keys.
"""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.sync import Flag


class Columns(Numbered):
    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.asked = Flag()

    def __getitems__(self, indices: Sequence[int]) -> dict[str, Array]:
        self.asked.set()
        rows = np.stack([self[index] for index in indices])
        return {"left": rows[:, :2], "right": rows[:, 2:]}


def join(loaded: Any) -> Array:
    if isinstance(loaded, dict):
        return np.concatenate([loaded["left"], loaded["right"]], axis=1)
    if isinstance(loaded[0], str):
        raise WrongData(f"collate_fn got the batch's keys, {loaded}, in place of the batch")
    return np.stack(loaded)


@reproducer(kind="batches", timeout=30, memory="100 MiB")
def ready_batch_taken_apart(backend: Backend) -> None:
    dataset = Columns(32)
    # As many samples as columns, so that a check of the length cannot tell them apart.
    assert_each_once(backend.loader(dataset, batch_size=2, collate_fn=join), dataset)
    if not dataset.asked.is_set():
        raise Unsupported("the loader does not call __getitems__", lacks="getitems")

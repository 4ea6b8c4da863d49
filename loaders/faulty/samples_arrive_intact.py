"""A worker sends each array through a mapping of the array's size, which cannot be 0."""

from __future__ import annotations

import mmap
from typing import Any, Iterable

import numpy as np

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter


def through_a_mapping(samples: list[Any]) -> list[Any]:
    for sample in samples:
        if isinstance(array := sample["value"], np.ndarray):
            sample["value"] = np.ndarray(array.shape, array.dtype, mmap.mmap(-1, array.nbytes))
            sample["value"][...] = array
    return samples


@twin(verdict="error", signature="Invalid argument", min_workers=1)
class Twin(Adapter):
    def make_loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        return super().make_loader(dataset, **{**options, "collate_fn": through_a_mapping})

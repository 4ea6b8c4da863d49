"""Keras's `PyDataset`, through the iterator that `fit()` makes of it.

Iterating a `PyDataset` directly starts no workers, and Keras has no public way but a model.
"""

from __future__ import annotations

from typing import Any, Iterable, Iterator

import keras
import numpy as np
from keras.src.trainers.epoch_iterator import EpochIterator

from loadercheck import Backend

from . import variants


class Batches(keras.utils.PyDataset):  # type: ignore[misc]
    def __init__(self, dataset: Any, batch_size: int, **settings: Any) -> None:
        super().__init__(**settings)
        self.dataset, self.batch_size = dataset, batch_size

    def __len__(self) -> int:
        return -(-len(self.dataset) // self.batch_size)

    def __getitem__(self, number: int) -> Any:
        indices = range(len(self.dataset))[number * self.batch_size :][: self.batch_size]
        return (np.stack([self.dataset[index] for index in indices]),)


class Fit:
    """The epochs of one `fit()`. After an epoch that was left early, of another."""

    def __init__(self, batches: Batches, shuffle: bool) -> None:
        self.batches, self.shuffle = batches, shuffle
        self.between_epochs = None

    def __iter__(self) -> Iterator[Any]:
        epochs = self.between_epochs or EpochIterator(self.batches, shuffle=self.shuffle)
        self.between_epochs = None
        for *_, [(inputs,)] in epochs.enumerate_epoch():
            yield inputs
        self.between_epochs = epochs


class Adapter(Backend):
    variants = variants

    def make_loader(
        self, dataset: Any, batch_size: int = 1, shuffle: bool = False, prefetch_factor: int = 0
    ) -> Iterable[Any]:
        settings = {"workers": self.workers, "use_multiprocessing": self.workers > 0}
        if prefetch_factor:
            settings["max_queue_size"] = prefetch_factor * self.workers
        return Fit(Batches(dataset, batch_size, **self.vary("settings", settings)), shuffle)

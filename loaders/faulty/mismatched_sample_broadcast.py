"""Samples are assigned to the rows of a batch that has the first one's shape."""

from typing import Any, Sequence

import numpy as np

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.collate import Collator
from loadercheck.loaders.reference.fetch import Fetcher


class BroadcastsSamples(Collator):
    def stack(self, values: Sequence[Any], path: str) -> Any:
        batch = np.empty((len(values), *values[0].shape), values[0].dtype)
        for row, value in enumerate(values):
            batch[row] = value
        return batch


class FaultyFetcher(Fetcher):
    collator_class = BroadcastsSamples


class FaultyLoader(Loader):
    fetcher_class = FaultyFetcher


@twin(verdict="wrong-data", signature="was broadcast")
class Twin(Adapter):
    loader_class = FaultyLoader

"""Several datasets interleaved into one."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np


class Mix:
    """A map-style dataset that has every sample of every source, in each source's own order.

    The sources take turns, or with `weights` are drawn at random by `seed`. One that has run out
    is left out. With `repeat` it starts again, until the last has run out.
    """

    def __init__(
        self,
        sources: Sequence[Any],
        weights: Sequence[float] | None = None,
        *,
        repeat: bool = False,
        seed: int = 0,
    ) -> None:
        self.sources, self.weights, self.seed = list(sources), weights, seed
        if weights is not None and len(weights) != len(self.sources):
            raise ValueError(f"there are {len(weights)} weights for {len(self.sources)} sources")
        if weights is not None and not all(0 < weight < np.inf for weight in weights):
            raise ValueError(f"each weight must be above 0 and finite, not {list(weights)}")
        if not self.sources:
            raise ValueError("a mix needs at least one source")
        self._source = self.schedule(repeat)
        self._index = np.empty(len(self._source), np.int64)
        for number, source in enumerate(self.sources):
            turns = np.flatnonzero(self._source == number)
            self._index[turns] = np.arange(len(turns)) % max(len(source), 1)

    def schedule(self, repeat: bool) -> Any:
        """Return the source of each sample. Each source has its own clock, and they are merged."""
        times = [self._times(number, len(source)) for number, source in enumerate(self.sources)]
        end = max(each.max(initial=0) for each in times)
        for number, each in enumerate(times):
            while repeat and len(each) and each[-1] < end:
                each = self._times(number, 2 * len(each))
            times[number] = each[each <= end]
        numbers = np.repeat(np.arange(len(times)), [len(each) for each in times])
        return numbers[np.argsort(np.concatenate(times), kind="stable")]

    def _times(self, number: int, count: int) -> Any:
        if self.weights is None:
            return np.arange(1.0, count + 1)
        # RandomState's stream is frozen, so a saved position outlives an upgrade of NumPy.
        gaps = np.random.RandomState([self.seed, number]).exponential(size=count)
        return np.cumsum(gaps) / self.weights[number]

    def __len__(self) -> int:
        return len(self._source)

    def __getitem__(self, index: int) -> Any:
        return self.sources[self._source[index]][int(self._index[index])]

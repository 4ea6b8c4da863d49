"""Each worker draws its choices from its own copy of one generator."""

from __future__ import annotations

from typing import Any, Iterable, Sequence

import numpy as np

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Mix


class OneSeedForAllWorkers(Mix):
    workers = 1

    def schedule(self, repeat: bool) -> Any:
        choices = super().schedule(repeat)
        batches = choices[: len(choices) // self.workers].reshape(-1, 32)
        return np.repeat(batches, self.workers, axis=0).ravel()


@twin(verdict="wrong-data", signature="two workers chose the same source")
class Twin(Adapter):
    mix_class = OneSeedForAllWorkers

    def mix(self, sources: Sequence[Any], **options: Any) -> Iterable[Any]:
        OneSeedForAllWorkers.workers = self.workers
        return super().mix(sources, **options)

"""Each rank reads the batch of the whole job, and takes an equal slice of it."""

from __future__ import annotations

from typing import Any, Iterable

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter


@twin(verdict="wrong-data", signature="got an empty batch")
class Twin(Adapter):
    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        rank, ranks = options["rank"], options["world_size"]
        for batch in super().make_stream(samples, batch_size=options["batch_size"] * ranks):
            size = len(batch) // ranks
            yield batch[rank * size : (rank + 1) * size]

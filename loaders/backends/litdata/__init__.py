"""LitData's `StreamingDataLoader` over local chunks, one for each worker of each rank."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any, Iterable, Sequence

from litdata import CombinedStreamingDataset, StreamingDataLoader, StreamingDataset

from loadercheck import Backend
from loadercheck.fixtures.stored import Lookup, stored

from .._iterable import require_iterable_options
from .._launched import require_launched_as
from . import chunks, variants

# Some releases ask the internet for a newer one, with no setting to stop that.
if helpers := sys.modules.get("litdata.helpers"):
    vars(helpers)["_get_newer_version"] = lambda version: None


class Samples(StreamingDataset):  # type: ignore[misc]
    def __init__(self, dataset: Any, **settings: Any) -> None:
        super().__init__(**settings)
        self.lookup = Lookup(dataset)

    def __getitem__(self, index: Any) -> Any:
        return self.lookup(super().__getitem__(index))


class Adapter(Backend):
    always_seeded = needs_real_ranks = True
    shares_imports = True  # A semaphore, which only `litdata.breakpoint()` takes.
    restores_in_place = True
    variants = variants

    def make_loader(
        self,
        dataset: Any,
        seed: int | None = None,
        rank: int = 0,
        world_size: int = 1,
        shards: int | None = None,
        **options: Any,
    ) -> Iterable[Any]:
        require_launched_as(rank, world_size)
        samples = partial(self._samples, dataset, shards or max(self.workers, 1) * world_size, seed)
        return self._loader(self.vary("samples", samples(), another=samples), **options)

    def make_mix(
        self,
        sources: Sequence[Any],
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int | None = None,
    ) -> Iterable[Any]:
        each = [self._samples(source, max(self.workers, 1), seed) for source in sources]
        mixed = CombinedStreamingDataset(each, **_seeded(seed))
        return self._loader(mixed, batch_size=batch_size, shuffle=shuffle)

    def _samples(self, dataset: Any, shards: int, seed: int | None) -> Samples:
        settings = {"input_dir": str(stored(chunks.write, len(dataset), shards)), **_seeded(seed)}
        return Samples(dataset, **self.vary("settings", settings, length=len(dataset)))

    def _loader(self, samples: Any, **options: Any) -> Iterable[Any]:
        require_iterable_options(options)
        context = self.start_method if self.workers else None
        settings = {"num_workers": self.workers, "multiprocessing_context": context, **options}
        loader: Iterable[Any] = StreamingDataLoader(
            samples, **self.vary("loader_settings", settings)
        )
        return loader


def _seeded(seed: int | None) -> dict[str, int]:
    return {} if seed is None else {"seed": seed}

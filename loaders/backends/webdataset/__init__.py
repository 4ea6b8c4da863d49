"""WebDataset's pipeline over tar shards, one for each worker, under `WebLoader`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Iterable, Sequence

import webdataset as wds

from loadercheck import Backend
from loadercheck.fixtures.stored import Lookup, stored
from loadercheck.fixtures.sync import scratch

from .._iterable import require_iterable_options
from . import variants

# Ranks are dealt whole files, and a file holds more than a few samples.
_SMALLEST_FILE = 8


def _write(folder: Path, shards: Sequence[Sequence[Any]], extension: str = "cls") -> None:
    for shard, values in enumerate(shards):
        with wds.TarWriter(str(folder / f"{shard:04}.tar")) as writer:
            for number, value in enumerate(values):
                writer.write({"__key__": f"{shard}-{number}", extension: value})


class Rank:
    """`split_by_node` reads the variables that a launcher sets in each rank's process."""

    def __init__(self, rank: int, world_size: int) -> None:
        self.variables = {"RANK": str(rank), "WORLD_SIZE": str(world_size)}

    def __call__(self, files: Iterable[Any]) -> Any:
        os.environ.update(self.variables)
        return wds.split_by_node(files)


class Adapter(Backend):
    always_seeded = True
    variants = variants

    def make_loader(
        self,
        dataset: Any,
        shuffle: bool = False,
        seed: int | None = None,
        rank: int = 0,
        world_size: int = 1,
        shards: int | None = None,
        **options: Any,
    ) -> Iterable[Any]:
        most = max(len(dataset) // (_SMALLEST_FILE if world_size > 1 else 1), 1)
        files = shards or min(max(self.workers, 1) * world_size, most)
        records = self._records(stored(_write, len(dataset), files), rank, world_size)
        if shuffle and seed is None:
            records = records.compose(wds.detshuffle(1000))
        elif shuffle:
            records = records.shuffle(1000, seed=seed)
        records = self.vary("decoded", records.decode(), undecoded=records)
        return self._loader(self.vary("records", records).map(Lookup(dataset, "cls")), **options)

    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        values, folder = list(samples), scratch()
        files = min(max(self.workers, 1), len(values))
        _write(folder, [values[shard::files] for shard in range(files)], "npy")
        return self._loader(self._records(folder).decode().map(_array), **options)

    def _records(self, folder: Path, rank: int = 0, world_size: int = 1) -> Any:
        paths = sorted(map(str, folder.iterdir()))
        options: dict[str, Any] = {"nodesplitter": Rank(rank, world_size)} if world_size > 1 else {}
        if world_size <= len(paths) < max(self.workers, 1) * world_size:
            options["empty_check"] = False  # As its error advises, where only a worker is idle.
        settings = {"urls": paths, "shardshuffle": False, **options}
        return self.vary("reader", wds.WebDataset)(**self.vary("settings", settings))

    def _loader(self, samples: Any, **options: Any) -> Iterable[Any]:
        require_iterable_options(options)
        loader: Iterable[Any] = wds.WebLoader(
            samples,
            num_workers=self.workers,
            multiprocessing_context=self.start_method if self.workers else None,
            **options,
        )
        return loader


def _array(record: dict[str, Any]) -> Any:
    return record["npy"]

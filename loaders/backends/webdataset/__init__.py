"""WebDataset's pipeline over tar shards, one for each worker, under `WebLoader`."""

from __future__ import annotations

import os
from contextlib import ExitStack
from typing import Any, Iterable, Sequence

import webdataset as wds

from loadercheck import Backend
from loadercheck.fixtures.sync import scratch

from .._iterable import require_iterable_options

# Ranks are dealt whole files, and a file holds more than a few samples.
_SMALLEST_FILE = 8


class Lookup:
    """The shards of a map-style dataset hold its indices, so that samples are made in workers."""

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def __call__(self, record: dict[str, Any]) -> Any:
        return self.dataset[record["cls"]]


class Rank:
    """`split_by_node` reads the variables that a launcher sets in each rank's process."""

    def __init__(self, rank: int, world_size: int) -> None:
        self.variables = {"RANK": str(rank), "WORLD_SIZE": str(world_size)}

    def __call__(self, files: Iterable[Any]) -> Any:
        os.environ.update(self.variables)
        return wds.split_by_node(files)


class Adapter(Backend):
    always_seeded = True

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
        records = self._sharded("cls", range(len(dataset)), rank, world_size, shards)
        if shuffle and seed is None:
            records = records.compose(wds.detshuffle(1000))
        elif shuffle:
            records = records.shuffle(1000, seed=seed)
        return self._loader(records.decode().map(Lookup(dataset)), **options)

    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        return self._loader(self._sharded("npy", list(samples)).decode().map(_array), **options)

    def _sharded(
        self,
        extension: str,
        values: Sequence[Any],
        rank: int = 0,
        world_size: int = 1,
        shards: int | None = None,
    ) -> Any:
        readers = max(self.workers, 1) * world_size
        files = min(readers, max(len(values) // (_SMALLEST_FILE if world_size > 1 else 1), 1))
        files, folder = min(shards or files, len(values)), scratch()
        paths = [str(folder / f"{shard}.tar") for shard in range(files)]
        with ExitStack() as stack:
            writers = [stack.enter_context(wds.TarWriter(path)) for path in paths]
            for number, value in enumerate(values):
                writers[number % files].write({"__key__": str(number), extension: value})
        options: dict[str, Any] = {"nodesplitter": Rank(rank, world_size)} if world_size > 1 else {}
        if world_size <= files < readers:
            options["empty_check"] = False  # As its error advises, where only a worker is idle.
        return wds.WebDataset(paths, shardshuffle=False, **options)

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

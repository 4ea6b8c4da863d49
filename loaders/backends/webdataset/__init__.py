"""WebDataset's pipeline over tar shards, one for each worker, under `WebLoader`."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any, Iterable

import webdataset as wds

from loadercheck import Backend
from loadercheck.fixtures.sync import scratch


class Lookup:
    """The shards of a map-style dataset hold its indices, so that samples are made in workers."""

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def __call__(self, record: dict[str, Any]) -> Any:
        return self.dataset[record["cls"]]


class Adapter(Backend):
    def make_loader(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int | None = None,
        drop_last: bool = False,
        persistent_workers: bool = False,
    ) -> Iterable[Any]:
        records = self._sharded("cls", range(len(dataset)))
        if shuffle and seed is None:
            records = records.shuffle(1000)
        elif shuffle:
            records = records.compose(wds.detshuffle(1000, seed=seed))
        samples = records.decode().map(Lookup(dataset))
        return self._loader(samples, batch_size, drop_last, persistent_workers)

    def make_stream(
        self, samples: Iterable[Any], batch_size: int = 1, drop_last: bool = False
    ) -> Iterable[Any]:
        arrays = self._sharded("npy", samples).decode().map(_array)
        return self._loader(arrays, batch_size, drop_last, False)

    def _sharded(self, extension: str, values: Iterable[Any]) -> Any:
        folder = scratch()
        paths = [str(folder / f"{shard}.tar") for shard in range(max(self.workers, 1))]
        with ExitStack() as stack:
            writers = [stack.enter_context(wds.TarWriter(path)) for path in paths]
            for number, value in enumerate(values):
                writers[number % len(writers)].write({"__key__": str(number), extension: value})
        return wds.WebDataset(paths, shardshuffle=False, empty_check=False)

    def _loader(
        self, samples: Any, batch_size: int, drop_last: bool, persistent: bool
    ) -> Iterable[Any]:
        loader: Iterable[Any] = wds.WebLoader(
            samples,
            batch_size=batch_size,
            drop_last=drop_last,
            num_workers=self.workers,
            persistent_workers=persistent,
            multiprocessing_context=self.start_method if self.workers else None,
        )
        return loader


def _array(record: dict[str, Any]) -> Any:
    return record["npy"]

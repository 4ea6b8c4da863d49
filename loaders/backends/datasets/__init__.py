"""Hugging Face's `IterableDataset`, under the torch loaders that its docs pair it with."""

from __future__ import annotations

import json
from functools import partial
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Sequence

import datasets

# 2.3.0's workers use this without importing it.
import fsspec.asyn  # type: ignore[import-not-found]  # noqa: F401
import numpy as np
from torch.utils.data import ConcatDataset
from torch.utils.data.dataloader import DataLoader, default_collate

from loadercheck import Backend
from loadercheck.fixtures.stored import Lookup, stored
from loadercheck.fixtures.sync import scratch

from .._iterable import require_iterable_options
from . import variants


class SampleOfRow(Lookup):
    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        return {"sample": super().__call__(row)}


def _write(folder: Path, shards: list[range]) -> None:
    indices = np.arange(sum(map(len, shards)))
    datasets.Dataset.from_dict({"index": indices}).save_to_disk(str(folder))


class Adapter(Backend):
    always_seeded = True
    restores_in_place = True
    variants = variants

    def make_loader(
        self,
        dataset: Any,
        shuffle: bool = False,
        seed: int | None = None,
        rank: int = 0,
        world_size: int = 1,
        shards: int | None = None,
        collate_fn: Callable[[Any], Any] = default_collate,
        **options: Any,
    ) -> Iterable[Any]:
        # The releases that only make_stream runs on do not have this.
        from datasets.distributed import split_dataset_by_node

        shards = min(shards or max(self.workers, 1) * world_size, len(dataset))
        rows = _sharded(self._table(len(dataset)), shards)
        rows = self.vary("rows", self.vary("source", rows, length=len(dataset), shards=shards))
        if shuffle:
            seed = self.seed if seed is None else seed
            rows = self.vary("shuffled", rows.shuffle(seed=seed), rows=rows, seed=seed)
        if world_size > 1:
            share = split_dataset_by_node(rows, rank, world_size)
            rows = self.vary("share", share, rows=rows, rank=rank, world_size=world_size)
        lookup = SampleOfRow(dataset, "index")
        if self.is_varied:  # A last `map` would turn off the Arrow path of all that comes before.
            return self._loader(rows, collate_fn, lookup, **options)
        return self._loader(rows.map(lookup), collate_fn, **options)

    def make_mix(
        self,
        sources: Sequence[Any],
        weights: Sequence[float] | None = None,
        repeat: bool = False,
        shuffle: bool = False,
        seed: int | None = None,
        **options: Any,
    ) -> Iterable[Any]:
        seed, shards = self.seed if seed is None else seed, max(self.workers, 1)
        lookup = SampleOfRow(ConcatDataset(sources), "index")
        ends = [0, *accumulate(map(len, sources))]
        whole = self._table(ends[-1])
        tables = [whole.select(range(start, end)) for start, end in zip(ends, ends[1:])]
        interleave = partial(
            datasets.interleave_datasets,
            probabilities=weights and [weight / sum(weights) for weight in weights],
            seed=seed,
            stopping_strategy="all_exhausted" if repeat else "all_exhausted_without_replacement",
        )
        # Tables and streams have an implementation each, so each gets some of the mixes.
        if weights or repeat:
            rows = interleave([_sharded(table, shards) for table in tables])
        else:
            rows = _sharded(interleave(tables), shards)
        rows = rows.map(lookup)
        return self._loader(rows.shuffle(seed=seed) if shuffle else rows, list, **options)

    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        require_iterable_options(options)
        lines = [json.dumps({"sample": sample.tolist()}) + "\n" for sample in samples]
        folder, shards = scratch(), max(self.workers, 1)
        files = [folder / f"{shard}.jsonl" for shard in range(shards)]
        for shard, file in enumerate(files):
            file.write_text("".join(lines[shard::shards]))
        names = list(map(str, files))
        rows = datasets.load_dataset("json", data_files=names, split="train", streaming=True)
        return self._loader(rows.with_format("torch"), list, **options)

    def start_epoch(self, loader: Any, epoch: int) -> None:
        loader.dataset.set_epoch(epoch)

    def save(self, loader: Any, batches: Iterator[Any]) -> Any:
        # A training loop saves its epoch too: the next one, if this one has ended.
        state = loader.state_dict()
        return state, int(loader.dataset.epoch) + state["_iterator_finished"]

    def restore(self, loader: Any, state: Any) -> Iterator[Any]:
        position, epoch = state
        loader.load_state_dict(position)
        self.start_epoch(loader, epoch)
        batches: Iterator[Any] = iter(loader)
        return batches

    def table(self, strings: list[str]) -> Sequence[str]:
        column: Sequence[str] = datasets.Dataset.from_dict({"text": strings})["text"]
        return column

    def _table(self, length: int) -> Any:
        return datasets.load_from_disk(str(stored(_write, length)))

    def _loader(
        self,
        rows: Any,
        collate: Callable[[Any], Any],
        lookup: Callable[[Any], Any] = dict,
        **options: Any,
    ) -> Iterable[Any]:
        require_iterable_options(options)
        loader: Iterable[Any] = _loader_class()(
            rows,
            collate_fn=partial(_samples, lookup=lookup, collate_fn=collate),
            num_workers=self.workers,
            multiprocessing_context=self.start_method if self.workers else None,
            **options,
        )
        return loader


def _sharded(table: Any, shards: int) -> Any:
    return table.to_iterable_dataset(num_shards=min(shards, len(table)))


def _loader_class() -> Any:
    if not find_spec("torchdata"):  # Beside the oldest releases.
        return DataLoader
    from torchdata.stateful_dataloader import StatefulDataLoader

    return StatefulDataLoader


def _samples(
    rows: list[dict[str, Any]], lookup: Callable[[Any], Any], collate_fn: Callable[[Any], Any]
) -> Any:
    return collate_fn([lookup(row)["sample"] for row in rows])

"""Hugging Face's `IterableDataset`, under the torch loaders that its docs pair it with."""

from __future__ import annotations

import json
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Callable, Iterable, Iterator, Sequence

import datasets

# 2.3.0's workers use this without importing it.
import fsspec.asyn  # type: ignore[import-not-found]  # noqa: F401
import numpy as np
from torch.utils.data import DataLoader, default_collate

from loadercheck import Backend
from loadercheck.fixtures.sync import scratch

from .._iterable import require_iterable_options


class Lookup:
    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        return {"sample": self.dataset[row["index"]]}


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
        collate_fn: Callable[[Any], Any] = default_collate,
        **options: Any,
    ) -> Iterable[Any]:
        # The releases that only make_stream runs on do not have this.
        from datasets.distributed import split_dataset_by_node

        shards = min(shards or max(self.workers, 1) * world_size, len(dataset))
        table = datasets.Dataset.from_dict({"index": np.arange(len(dataset))})
        rows = table.to_iterable_dataset(num_shards=shards)
        if shuffle:
            rows = rows.shuffle(seed=self.seed if seed is None else seed)
        if world_size > 1:
            rows = split_dataset_by_node(rows, rank, world_size)
        require_iterable_options(options)
        loader: Iterable[Any] = _loader_class()(
            rows.map(Lookup(dataset)),
            collate_fn=partial(_samples, collate_fn=collate_fn),
            **options,
            **self._workers(),
        )
        return loader

    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        require_iterable_options(options)
        lines = [json.dumps({"sample": sample.tolist()}) + "\n" for sample in samples]
        folder, shards = scratch(), max(self.workers, 1)
        files = [folder / f"{shard}.jsonl" for shard in range(shards)]
        for shard, file in enumerate(files):
            file.write_text("".join(lines[shard::shards]))
        names = list(map(str, files))
        rows = datasets.load_dataset("json", data_files=names, split="train", streaming=True)
        loader: Iterable[Any] = _loader_class()(
            rows.with_format("torch"), collate_fn=_samples, **options, **self._workers()
        )
        return loader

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

    def _workers(self) -> dict[str, Any]:
        context = self.start_method if self.workers else None
        return {"num_workers": self.workers, "multiprocessing_context": context}


def _loader_class() -> Any:
    if not find_spec("torchdata"):  # Beside the oldest releases.
        return DataLoader
    return import_module("torchdata.stateful_dataloader").StatefulDataLoader


def _samples(rows: list[dict[str, Any]], collate_fn: Callable[[Any], Any] = list) -> Any:
    return collate_fn([row["sample"] for row in rows])

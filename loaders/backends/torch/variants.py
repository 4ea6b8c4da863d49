"""torch's dataset wrappers, samplers and DataPipes, and the options of its loader.

Left out: pinned memory, which needs a GPU, and samplers that draw with replacement.
"""

from __future__ import annotations

from typing import Any, Callable, Iterable, Iterator, NamedTuple

import numpy as np
import torch
from torch.utils import data

from loadercheck import variant

Make = Callable[..., Iterable[Any]]
INDEXED = {"order": ("plain", "shuffle")}
SHUFFLED_ALONE = {"order": "shuffle", "ranks": 1}


@variant("dataset", settings=INDEXED, reorders=True)
def split_then_concatenate(dataset: Any) -> Any:
    sizes = [len(dataset) // 2, len(dataset) - len(dataset) // 2]
    return data.ConcatDataset(data.random_split(dataset, sizes, torch.Generator().manual_seed(0)))


@variant("dataset", model="first_20", settings=INDEXED)
def subset(dataset: Any) -> Any:
    return data.Subset(dataset, range(min(len(dataset), 20)))


@variant("shuffle", settings=SHUFFLED_ALONE, alone=True)
def weighted_sampler(order: dict[str, Any], dataset: Any, generator: Any) -> dict[str, Any]:
    weights = [1 + index % 3 for index in range(len(dataset))]
    return {"sampler": data.WeightedRandomSampler(weights, len(dataset), False, generator)}


@variant("shuffle", settings=SHUFFLED_ALONE, alone=True)
def subset_sampler(order: dict[str, Any], dataset: Any, generator: Any) -> dict[str, Any]:
    return {"sampler": data.SubsetRandomSampler(range(len(dataset)), generator)}


@variant("options", without=["seeded_order", "resumes"])
def out_of_order(options: dict[str, Any]) -> dict[str, Any]:
    return {**options, "in_order": False}


@variant("make_loader", settings={**INDEXED, "ranks": 1}, without=["resumes"], alone=True)
def datapipe(make: Make) -> Make:
    def make_loader(dataset: Any, **options: Any) -> Iterable[Any]:
        indices = data.datapipes.iter.IterableWrapper(range(len(dataset)))
        pipe = indices.shuffle().set_shuffle(options.get("shuffle", False)).sharding_filter()
        return make(pipe.map(dataset.__getitem__), **options)

    return make_loader


# The loader takes its rank from the process group, and divides the pipe by it.
@variant(
    "make_loader",
    settings={**INDEXED, "ranks": (2, 3, 4), "drop_last": False},  # Each worker would drop a batch.
    without=["resumes", "equal_steps"],
    alone=True,
)
def datapipe_on_ranks(make: Make) -> Make:
    def make_loader(dataset: Any, rank: int, world_size: int, **options: Any) -> Iterable[Any]:
        loader: Iterable[Any] = datapipe.function(make)(dataset, **options)
        return loader

    return make_loader


class Field(data.Dataset):  # type: ignore[misc]
    def __init__(self, records: Any, key: int | str) -> None:
        self.records, self.key = records, key

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int) -> Any:
        return self.records[index][self.key]

    def __getitems__(self, indices: list[int]) -> list[Any]:
        return [record[self.key] for record in self.records.__getitems__(indices)]


@variant("dataset", settings=INDEXED)
def stack(dataset: Any) -> Any:
    return Field(data.StackDataset(dataset, data.TensorDataset(torch.arange(len(dataset)))), 0)


@variant("dataset", settings=INDEXED, reorders=True)
def split_by_fractions(dataset: Any) -> Any:
    first, second = data.random_split(dataset, [0.3, 0.7], torch.Generator().manual_seed(0))
    return first + second


@variant("stream", model="twice", settings={"order": "stream", "drop_last": False})
def chain(stream: Any) -> Any:
    return stream + stream


class Record(NamedTuple):
    sample: Any
    fields: dict[str, Any]
    pair: tuple[int, list[int]]


def collate_records(samples: list[Any]) -> Any:
    """Beside each sample stands its number, in each kind of field that torch collates."""
    numbers = [int(sample[0]) for sample in samples]
    fields = [{"int": n, "float": n / 2, "numpy": np.int64(n), "text": str(n)} for n in numbers]
    pairs = [(n, [n, -n]) for n in numbers]
    batch = data.default_collate(data.default_convert(list(map(Record, samples, fields, pairs))))
    first, (second, negative) = batch.pair
    assert first.tolist() == second.tolist() == (-negative).tolist() == numbers, batch.pair
    columns = {name: list(map(float, column)) for name, column in batch.fields.items()}
    assert columns["int"] == columns["numpy"] == columns["text"] == numbers, columns
    assert columns["float"] == [number / 2 for number in numbers], columns
    return batch.sample


@variant("options")
def nested_samples(options: dict[str, Any]) -> dict[str, Any]:
    return {**options, "collate_fn": collate_records}


@variant("dataset", settings=INDEXED)
def stack_by_name(dataset: Any) -> Any:
    everything = data.Subset(dataset, range(len(dataset)))
    return Field(data.StackDataset(sample=everything, index=range(len(dataset))), "sample")


@variant("shuffle", model="twice", settings=SHUFFLED_ALONE, alone=True)
def two_passes(order: dict[str, Any], dataset: Any, generator: Any) -> dict[str, Any]:
    sampler = data.RandomSampler(dataset, num_samples=2 * len(dataset), generator=generator)
    return {"sampler": sampler}


@variant("make_loader", settings={**INDEXED, "ranks": (2, 3, 4), "drop_last": True}, alone=True)
def sampler_drops_last(make: Make) -> Make:
    def make_loader(dataset: Any, rank: int, world_size: int, **options: Any) -> Iterable[Any]:
        order = {"shuffle": options.pop("shuffle", False), "seed": options.pop("seed", 0)}
        sampler = data.DistributedSampler(dataset, drop_last=True, **order)  # Ranks from the group.
        return make(dataset, sampler=sampler, **options)

    return make_loader


class ReadsBatches(data.Dataset):  # type: ignore[misc]
    def __init__(self, samples: Any) -> None:
        self.samples = samples

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, indices: list[int]) -> Any:
        return np.stack([self.samples[index] for index in indices])


@variant("make_loader", settings={"order": "plain", "ranks": 1}, alone=True)
def batches_by_index(make: Make) -> Make:
    def make_loader(dataset: Any, batch_size: int, **options: Any) -> Iterable[Any]:
        indices = data.SequentialSampler(dataset)
        sampler = data.BatchSampler(indices, batch_size, options.pop("drop_last", False))
        return make(ReadsBatches(dataset), batch_size=None, sampler=sampler, **options)

    return make_loader


class StreamWithLength(data.IterableDataset):  # type: ignore[misc]
    def __init__(self, samples: Iterable[Any]) -> None:
        self.samples, self.length = samples, sum(1 for _ in samples)

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Any]:
        return iter(self.samples)


# To count the samples, it reads them.
@variant("stream", settings={"order": "stream"}, without=["fresh_draws", "told_epoch"], alone=True)
def stream_with_length(stream: Any) -> Any:
    return StreamWithLength(stream)

"""torch's dataset wrappers, samplers and DataPipes, and the options of its loader.

Left out: pinned memory, which needs a GPU, and samplers that draw with replacement.
"""

from __future__ import annotations

from typing import Any, Callable, Iterable, NamedTuple

import numpy as np
import torch
from torch.utils import data

from loadercheck import variant

Make = Callable[..., Iterable[Any]]
INDEXED = {"order": ("plain", "shuffle")}
SHUFFLED_ALONE = {"order": "shuffle", "ranks": 1}


@variant("dataset", settings=INDEXED)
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


class First(data.Dataset):  # type: ignore[misc]
    def __init__(self, tuples: Any) -> None:
        self.tuples = tuples

    def __len__(self) -> int:
        return len(self.tuples)

    def __getitem__(self, index: int) -> Any:
        return self.tuples[index][0]

    def __getitems__(self, indices: list[int]) -> list[Any]:
        return [values[0] for values in self.tuples.__getitems__(indices)]


@variant("dataset", settings=INDEXED)
def stack(dataset: Any) -> Any:
    return First(data.StackDataset(dataset, data.TensorDataset(torch.arange(len(dataset)))))


@variant("dataset", settings=INDEXED)
def split_by_fractions(dataset: Any) -> Any:
    first, second = data.random_split(dataset, [0.3, 0.7], torch.Generator().manual_seed(0))
    return first + second


@variant("stream", model="twice", settings={"order": "stream", "drop_last": False})
def chain(stream: Any) -> Any:
    return stream + stream


class Record(NamedTuple):
    sample: Any
    fields: dict[str, Any]


def collate_records(samples: list[Any]) -> Any:
    """Beside each sample stands its number, in each kind of field that torch collates."""
    numbers = [int(sample[0]) for sample in samples]
    fields = [{"int": n, "float": n / 2, "numpy": np.int64(n), "text": str(n)} for n in numbers]
    batch = data.default_collate(data.default_convert(list(map(Record, samples, fields))))
    columns = {name: list(map(float, column)) for name, column in batch.fields.items()}
    assert columns["int"] == columns["numpy"] == columns["text"] == numbers, columns
    assert columns["float"] == [number / 2 for number in numbers], columns
    return batch.sample


@variant("options")
def nested_samples(options: dict[str, Any]) -> dict[str, Any]:
    return {**options, "collate_fn": collate_records}

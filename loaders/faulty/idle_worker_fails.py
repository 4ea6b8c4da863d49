"""Each worker opens its first shard as it starts, if the whole dataset has a shard for it."""

from __future__ import annotations

from functools import partial
from typing import Any, Iterable

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter


def open_first_shard(of_rank: range, in_all: int, worker: int) -> None:
    if worker < in_all:
        of_rank[worker]


@twin(verdict="error", signature="IndexError")
class Twin(Adapter):
    def make_loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        of_rank = range(options["rank"], len(dataset), options["world_size"])
        start = partial(open_first_shard, of_rank, len(dataset))
        return super().make_loader(dataset, worker_init_fn=start, **options)

"""`torchdata.nodes`, put together as its guide to migrating from `DataLoader` shows."""

from __future__ import annotations

import multiprocessing
import sys
import threading
from typing import Any, Callable, Iterable, Iterator

import torch
from torch.utils.data import DistributedSampler, RandomSampler, SequentialSampler, default_collate
from torchdata import nodes

from loadercheck import Backend, Unsupported
from loadercheck.fixtures.forks import freeze_garbage_in_children
from loadercheck.fixtures.scenarios.traces import Ignoring

from .._mapping import Fetch
from . import variants

multiprocessing.set_forkserver_preload(["torch"])  # As for the torch backend.


def _is_sort_thread_eof(crash: Any) -> bool:
    """A crash in mid-epoch is still seen, as a hang: no batch gets past that thread."""
    sorting = crash.thread is not None and "_sort_worker" in crash.thread.name
    return sorting and isinstance(crash.exc_value, (OSError, EOFError))


def _is_join_of_own_thread(ignored: Any) -> bool:
    """By then the finalizer has told its threads and workers to stop."""
    finalizer = str(getattr(ignored.object, "__module__", ""))
    return "torchdata.nodes" in finalizer and "join current thread" in str(ignored.exc_value)


# Three faults are intermittent, in any cell, and so have scripts in docs/discoveries/ instead: a
# dropped loader may be finalized in a forked worker, or in one of its own threads, and shutting
# down may race with a tensor on its way.
freeze_garbage_in_children()
threading.excepthook = Ignoring(_is_sort_thread_eof, threading.excepthook)
sys.unraisablehook = Ignoring(_is_join_of_own_thread, sys.unraisablehook)


# A fourth: workers that are forked while the reading thread is inside torch can deadlock. So a
# stream's draw is not torch's first, which sets much up, and a shuffle is drawn beforehand.
float(torch.rand(()))


class DrawnAtOnce(RandomSampler):  # type: ignore[misc]
    def __iter__(self) -> Iterator[int]:
        return iter(list(super().__iter__()))


class Adapter(Backend):
    restores_in_place = True
    variants = variants

    def make_loader(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int | None = None,
        drop_last: bool = False,
        rank: int = 0,
        world_size: int = 1,
        collate_fn: Callable[[Any], Any] = default_collate,
        sampler: Iterable[int] | None = None,
        batch_sampler: Iterable[list[int]] | None = None,
        prefetch_factor: int = 2,
    ) -> Iterable[Any]:
        if world_size > 1:
            if sampler is not None or batch_sampler is not None:
                raise Unsupported("DistributedSampler takes no other sampler", lacks="rank")
            sampler = DistributedSampler(dataset, world_size, rank, shuffle, seed or 0)
        elif shuffle:
            generator = None if seed is None else torch.Generator().manual_seed(seed)
            sampler = DrawnAtOnce(dataset, generator=generator)
        elif sampler is None:
            sampler = SequentialSampler(dataset)
        if batch_sampler is None:
            order = nodes.SamplerWrapper(self.vary("sampler", sampler, rank=rank))
            indices = nodes.Batcher(order, batch_size, drop_last)
        else:
            indices = nodes.SamplerWrapper(batch_sampler)
        return self._mapped(indices, Fetch(dataset, collate_fn), prefetch_factor)

    def make_stream(
        self,
        samples: Iterable[Any],
        batch_size: int = 1,
        drop_last: bool = False,
        prefetch_factor: int = 2,
    ) -> Iterable[Any]:
        lists = nodes.Batcher(nodes.IterableWrapper(samples), batch_size, drop_last)
        return self._mapped(lists, default_collate, prefetch_factor)

    def _mapped(self, source: Any, function: Any, prefetch_factor: int) -> Iterable[Any]:
        settings = {"method": "process", "multiprocessing_context": self.start_method}
        source, settings = self.vary("source", source), self.vary("mapper", settings)
        node = nodes.ParallelMapper(source, function, self.workers, **settings)
        if self.workers:
            node = nodes.Prefetcher(node, prefetch_factor * self.workers)
        loader: Iterable[Any] = nodes.Loader(node)
        return loader

"""`torchdata.nodes`, put together as its guide to migrating from `DataLoader` shows."""

from __future__ import annotations

import gc
import os
from typing import Any, Iterable

import numpy as np
from torch.utils.data import DistributedSampler
from torchdata import nodes

from loadercheck import Backend

from .._mapping import Fetch

# Two faults are intermittent, in any cell, and so have scripts in docs/discoveries/ instead: a
# forked worker may finalize a loader that its parent dropped, and shutting down may race with a
# tensor on its way. Hence this line, and NumPy batches.
os.register_at_fork(after_in_child=gc.freeze)


class Adapter(Backend):
    def make_loader(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int | None = None,
        drop_last: bool = False,
        rank: int = 0,
        world_size: int = 1,
    ) -> Iterable[Any]:
        # It has the set_epoch() that SamplerWrapper calls, and needs to restore an order.
        sampler = DistributedSampler(dataset, world_size, rank, shuffle, seed or 0)
        indices = nodes.Batcher(nodes.SamplerWrapper(sampler), batch_size, drop_last)
        return self._mapped(indices, Fetch(dataset, np.stack))

    def make_stream(
        self, samples: Iterable[Any], batch_size: int = 1, drop_last: bool = False
    ) -> Iterable[Any]:
        lists = nodes.Batcher(nodes.IterableWrapper(samples), batch_size, drop_last)
        return self._mapped(lists, np.stack)

    def _mapped(self, source: Any, function: Any) -> Iterable[Any]:
        node = nodes.ParallelMapper(
            source,
            function,
            self.workers,
            method="process",
            multiprocessing_context=self.start_method,
        )
        loader: Iterable[Any] = nodes.Loader(node)
        return loader

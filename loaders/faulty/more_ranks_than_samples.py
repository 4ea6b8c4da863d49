"""The indices are padded from their own beginning, once."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.order import Order


class PadsOnce(Order):
    def shard(self, indices: Any) -> Any:
        ranks = self.job.world_size
        padded = [*indices, *indices[: -len(indices) % ranks]]
        assert len(padded) % ranks == 0
        return padded[self.job.rank :: ranks]


class FaultyLoader(Loader):
    order_class = PadsOnce


@twin(verdict="error", signature="AssertionError")
class Twin(Adapter):
    loader_class = FaultyLoader

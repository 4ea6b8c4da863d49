"""A state has one layout with workers and another without, and the ranks know only the second."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class ExpectsOneLayout(Loader):
    def state_dict(self) -> dict[str, Any]:
        state = super().state_dict()
        state["prefetched" if self.num_workers else "read_ahead"] = 0
        if self._job.world_size > 1:
            state["batch"] -= state["read_ahead"]
        return state


@twin(verdict="error", signature="KeyError: 'read_ahead'")
class Twin(Adapter):
    loader_class = ExpectsOneLayout

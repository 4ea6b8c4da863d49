"""On a restore every worker moves on to its next batch, even one that had finished its share."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class ResumesFinishedWorkers(Loader):
    def load_state_dict(self, state: Any) -> None:
        if state["settings"]["length"] and self.num_workers and 0 < state["batch"] < len(self):
            left = range(state["batch"], len(self))
            self.next_of_each = [
                left[worker :: self.num_workers][0] for worker in range(self.num_workers)
            ]
        super().load_state_dict(state)


@twin(verdict="error", signature="IndexError")
class Twin(Adapter):
    loader_class = ResumesFinishedWorkers

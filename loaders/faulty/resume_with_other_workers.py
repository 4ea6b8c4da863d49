"""The state counts each worker's batches, and a restore adds up only its own workers."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class CountsForEachWorker(Loader):
    def state_dict(self) -> dict[str, Any]:
        state, workers = super().state_dict(), max(self.num_workers, 1)
        taken = range(state["batch"])
        return {**state, "of_each": [len(taken[worker::workers]) for worker in range(workers)]}

    def load_state_dict(self, state: Any) -> None:
        batch = sum(state["of_each"][: max(self.num_workers, 1)])
        super().load_state_dict({**state, "batch": batch, "checksum": None})


@twin(verdict="wrong-data", signature="duplicated 4")
class Twin(Adapter):
    loader_class = CountsForEachWorker

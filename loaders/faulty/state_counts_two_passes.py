"""A new iterator does not reset the count of batches that a state is made from."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class NeverResetsItsCount(Loader):
    earlier = 0

    def __iter__(self) -> Any:
        if self._iterated:
            self.earlier += self.current_position().batch
        return super().__iter__()

    def state_dict(self) -> dict[str, Any]:
        state = super().state_dict()
        return {**state, "batch": state["batch"] + self.earlier}


@twin(verdict="wrong-data", signature="lost 12: 8-19")
class Twin(Adapter):
    loader_class = NeverResetsItsCount

"""A state names the last sample that was delivered, which is looked up even if there was none."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class SavesItsLastSample(Loader):
    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "last": self.current_position().last_indices[-1]}


@twin(verdict="error", signature="IndexError")
class Twin(Adapter):
    loader_class = SavesItsLastSample

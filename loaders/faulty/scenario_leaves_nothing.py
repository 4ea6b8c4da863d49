"""Each restore keeps its loader in a registry, and so the workers that persist."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader

_restored: list[Loader] = []


class KeptOnceRestored(Loader):
    def load_state_dict(self, state: Any) -> None:
        _restored.append(self)
        super().load_state_dict(state)


@twin(verdict="leak", signature="in the parent grew", min_workers=1)
class Twin(Adapter):
    loader_class = KeptOnceRestored

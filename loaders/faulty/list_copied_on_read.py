"""The table stays a Python list."""

from __future__ import annotations

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter


@twin(verdict="leak", signature="private memory in the workers grew")
class Twin(Adapter):
    def table(self, strings: list[str]) -> list[str]:
        return strings

"""With no seed, each rank draws one."""

from __future__ import annotations

import os

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class DrawsItsOwnSeed(Loader):
    def default_seed(self) -> int:
        return int.from_bytes(os.urandom(6), "little")


@twin(verdict="wrong-data", signature="lost .*duplicated")
class Twin(Adapter):
    loader_class = DrawsItsOwnSeed

"""Workers keep the descriptors that they inherit, and the reader seeks before it reads."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.worker import Worker


class SharesFileOffsets(Worker):
    def reopen_files(self, files: dict[int, Any]) -> None:
        pass


class FaultyLoader(Loader):
    worker_class = SharesFileOffsets


@twin(verdict="wrong-data", signature="wrong records", min_workers=2, start_methods="fork")
class Twin(Adapter):
    loader_class = FaultyLoader

"""Only the files that are open read-only get an offset of their own."""

from __future__ import annotations

from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.worker import Worker


class ReopensReadOnlyFiles(Worker):
    def reopen_files(self, files: dict[int, Any]) -> None:
        super().reopen_files({fd: file for fd, file in files.items() if file[2] is None})


class FaultyLoader(Loader):
    worker_class = ReopensReadOnlyFiles


@twin(verdict="wrong-data", signature="corrupt 1")
class Twin(Adapter):
    loader_class = FaultyLoader

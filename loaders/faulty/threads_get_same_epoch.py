"""Nothing keeps a second thread out between reading the epoch and counting on."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader


class StartsWithoutLock(Loader):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        vars(self._roster)["lock"] = nullcontext()


@twin(verdict="wrong-data", signature="both threads got the same order")
class Twin(Adapter):
    loader_class = StartsWithoutLock

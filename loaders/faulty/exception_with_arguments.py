"""The parent calls the exception's class with the worker's traceback as its one argument."""

import traceback
from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.errors import Courier


class RebuildsFromText(Courier):
    def pack(self, error: BaseException, origin: str) -> Any:
        return type(error), traceback.format_exc()

    def unpack(self, report: Any) -> Any:
        kind, text = report
        return kind(text)


class FaultyLoader(Loader):
    courier_class = RebuildsFromText


@twin(verdict="error", signature="(?s)lost its message.*missing 1 required positional")
class Twin(Adapter):
    loader_class = FaultyLoader

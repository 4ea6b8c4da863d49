"""An exception crosses to the parent as a plain pickle."""

import pickle
from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.errors import Courier


class DropsTraceback(Courier):
    def pack(self, error: BaseException, origin: str) -> bytes:
        return pickle.dumps(error)

    def unpack(self, report: Any) -> Any:
        return pickle.loads(report)


class FaultyLoader(Loader):
    courier_class = DropsTraceback


@twin(verdict="error", signature="lost the frame that raised it")
class Twin(Adapter):
    loader_class = FaultyLoader

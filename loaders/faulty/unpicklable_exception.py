"""An exception that does not pickle is printed by the worker and never sent."""

import pickle
import threading
import traceback

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.worker import Worker


class DropsIt(Worker):
    def report_error(self, error: BaseException) -> None:
        try:
            pickle.dumps(error)
        except Exception:
            traceback.print_exc()
            threading.Event().wait()  # As a queue's reader would: no answer comes in its place.
        super().report_error(error)


class DroppingLoader(Loader):
    worker_class = DropsIt


@twin(verdict="hang", signature="local object")
class Twin(Adapter):
    loader_class = DroppingLoader

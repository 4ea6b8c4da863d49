"""An exception that does not pickle is printed by the worker and never sent."""

import pickle
import traceback

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.worker import Worker

from .unpicklable_sample import WaitsForTheMissingAnswer


class DropsUnpicklableError(Worker):
    def report_error(self, error: BaseException) -> None:
        try:
            pickle.dumps(error)
        except Exception:
            traceback.print_exc()
        else:
            super().report_error(error)


class FaultyLoader(Loader):
    team_class = WaitsForTheMissingAnswer
    worker_class = DropsUnpicklableError


@twin(verdict="hang", signature="local object")
class Twin(Adapter):
    loader_class = FaultyLoader

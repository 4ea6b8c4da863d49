"""Workers leave SIGINT as Python sets it."""

import signal

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.worker import Worker


class KeepsDefaultSigint(Worker):
    def set_signals(self) -> None:
        super().set_signals()
        signal.signal(signal.SIGINT, signal.default_int_handler)


class FaultyLoader(Loader):
    worker_class = KeepsDefaultSigint


@twin(verdict="error", signature="(?s)tracebacks were printed.*KeyboardInterrupt")
class Twin(Adapter):
    loader_class = FaultyLoader

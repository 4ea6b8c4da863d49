"""Workers ignore SIGINT, and so do the programs that they start."""

from __future__ import annotations

import signal

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.worker import Worker


class IgnoresSigint(Worker):
    def set_signals(self) -> None:
        super().set_signals()
        signal.signal(signal.SIGINT, signal.SIG_IGN)


class FaultyLoader(Loader):
    worker_class = IgnoresSigint


@twin(verdict="orphan", signature="survived SIGINT")
class Twin(Adapter):
    loader_class = FaultyLoader

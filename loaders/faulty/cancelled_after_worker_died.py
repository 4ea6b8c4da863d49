"""A thread fails each pending future and then stops the workers. A cancelled future ends it."""

import atexit
import threading
from concurrent.futures import Future
from typing import Any

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.process import WorkerProcess
from loadercheck.loaders.reference.team import Team


class StopsFromAThread(Team):
    broken = False

    def worker_died(self, worker: WorkerProcess) -> None:
        self.broken = True
        pending: Any = [Future(), Future()]
        atexit.register(self.join)
        threading.Thread(target=self.fail, args=(pending,)).start()
        try:
            pending[0].result()
        finally:
            pending[1].cancel()

    def fail(self, pending: Any) -> None:
        for future in pending:
            future.set_exception(RuntimeError("a worker died"))
        super().stop()

    def stop(self) -> None:
        if not self.broken:
            super().stop()

    def join(self) -> None:
        for worker in list(self.workers):
            worker.process.join()


class FaultyLoader(Loader):
    team_class = StopsFromAThread


@twin(verdict="hang", signature="(?s)at interpreter exit.*InvalidStateError")
class Twin(Adapter):
    loader_class = FaultyLoader

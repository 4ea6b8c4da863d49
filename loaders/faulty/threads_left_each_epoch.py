"""Each team has a thread that waits for a message to stop, and nobody sends one."""

import queue
import threading

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.team import Team


class LeaksThread(Team):
    def start(self, seed: int, epoch: int) -> None:
        super().start(seed, epoch)
        self.messages: queue.Queue[None] = queue.Queue()
        threading.Thread(target=self.messages.get, daemon=True).start()


class FaultyLoader(Loader):
    team_class = LeaksThread


@twin(verdict="leak", signature="threads in the parent grew")
class Twin(Adapter):
    loader_class = FaultyLoader

"""When its last read is in, an abandoned epoch draws again from the source that all share."""

from __future__ import annotations

import threading

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.loaders.reference import Loader
from loadercheck.loaders.reference.iterator import LoaderIterator


class LeavesOldEpochRunning(Loader):
    current: LoaderIterator | None = None

    def __iter__(self) -> LoaderIterator:
        old, self.current = self.current, super().__iter__()
        if old is not None and old.pending:
            threading.Thread(target=self.refill, args=(old, self.current), daemon=True).start()
        return self.current

    def refill(self, old: LoaderIterator, new: LoaderIterator) -> None:
        while old.pending:
            old.take()
        with new.lock:
            new.next_task()


@twin(verdict="wrong-data", signature=r"; lost 4: [\d-]+$")
class Twin(Adapter):
    loader_class = LeavesOldEpochRunning

"""Epochs share one source of indices, and an abandoned one still refills its prefetch from it."""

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
            old._plan = self.current._plan
            threading.Thread(target=next, args=(old,), daemon=True).start()
        return self.current


@twin(verdict="wrong-data", signature=r"; lost 4: [\d-]+$")
class Twin(Adapter):
    loader_class = LeavesOldEpochRunning

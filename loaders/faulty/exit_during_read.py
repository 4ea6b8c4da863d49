"""The iterator's finalizer waits for the daemon thread that is reading its next batch."""

from __future__ import annotations

import threading
import time
from typing import Any, Iterable, Iterator

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter


def read(batches: Iterator[Any], into: list[Any], done: Any) -> None:
    into.append(next(batches, None))
    done.release()


class WaitsForItsThread:
    def __init__(self, batches: Iterator[Any]) -> None:
        self.batches, self.done = batches, threading.Lock()
        self.ahead: list[Any] = []
        self.read_ahead()

    def read_ahead(self) -> None:
        self.done.acquire()
        arguments = (self.batches, self.ahead, self.done)
        threading.Thread(target=read, args=arguments, daemon=True).start()

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        self.read_ahead()
        if (batch := self.ahead.pop(0)) is None:
            raise StopIteration
        return batch

    def __del__(self) -> None:
        while self.done.locked():  # From Python 3.15, acquire() raises at exit and does not wait.
            time.sleep(0.5)


@twin(verdict="hang", signature="(?s)at interpreter exit.* in __del__")
class Twin(Adapter):
    def make_loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        return WaitsForItsThread(iter(self.loader_class(dataset, **options)))

"""For libraries whose docs have a stream divide itself by `get_worker_info()`."""

from __future__ import annotations

from itertools import islice
from typing import Any, Callable, Iterable, Iterator


class Divided:
    def __init__(self, samples: Iterable[Any], get_worker_info: Callable[[], Any]) -> None:
        self.samples, self.get_worker_info = samples, get_worker_info

    def set_epoch(self, epoch: int) -> None:
        if hasattr(self.samples, "set_epoch"):
            self.samples.set_epoch(epoch)

    def __iter__(self) -> Iterator[Any]:
        if (worker := self.get_worker_info()) is None:
            return iter(self.samples)
        return islice(self.samples, worker.id, None, worker.num_workers)

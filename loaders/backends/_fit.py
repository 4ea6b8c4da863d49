"""A trainer's `fit`, turned inside out so that a scenario can ask it for one batch after another.

It runs in a greenlet, and its callbacks pause it where a checkpoint can be written: after each
step, and at the end of each epoch. That is one thread, so workers are forked as in a real job.
"""

from __future__ import annotations

from typing import Any, Iterable, Iterator

from greenlet import greenlet
from torch.utils.data import get_worker_info

from loadercheck import Backend
from loadercheck.backend import require_arguments

from ._divided import Divided
from .torch import Samples

MOST_EPOCHS = 10  # More than any scenario has.
# What a paused trainer is told to do.
GO_ON, SAVE, END_EPOCH = "go on", "save", "end the epoch"
EPOCH_ENDED = object()


class Fit:
    """Each `iter()` is the next epoch of one `fit`."""

    def __init__(self) -> None:
        self.checkpoint: str | None = None  # The latest, which a new trainer starts from.
        self._running, self._in_epoch = greenlet(self.run), False
        self._has_stepped = False

    def run(self, order: str) -> None:
        """Train, calling `pause` with each step's batch, and with EPOCH_ENDED."""
        raise NotImplementedError

    def pause(self, event: object) -> str:
        order: str = self._running.parent.switch(event)
        return order

    def save(self) -> str | None:
        if self._has_stepped:
            self._running.switch(SAVE)
        return self.checkpoint

    def __iter__(self) -> Iterator[Any]:
        if self._in_epoch:
            self._running.switch(END_EPOCH)
            self._in_epoch = False
        return self._epoch()

    def _epoch(self) -> Iterator[Any]:
        while not self._running.dead:
            event = self._running.switch(GO_ON)
            self._in_epoch = event is not EPOCH_ENDED and not self._running.dead
            if not self._in_epoch:
                return
            self._has_stepped = True
            yield event


class TrainerBackend(Backend):
    always_seeded = needs_real_ranks = stops_at_error = True

    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        require_arguments(self.make_loader, options)
        return self.make_loader(Samples(samples), **options)

    def divided_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        return self.stream(Divided(samples, get_worker_info), **options)

    def start_epoch(self, loader: Any, epoch: int) -> None:
        """The trainer counts the epochs, and tells the sampler."""

    def save(self, loader: Any, batches: Iterator[Any]) -> Any:
        return loader.save()

    def restore(self, loader: Any, state: Any) -> Iterator[Any]:
        loader.checkpoint = state
        batches: Iterator[Any] = iter(loader)
        return batches

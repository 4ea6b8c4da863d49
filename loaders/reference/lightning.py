"""Have Lightning save a loader at the batch that it has trained to.

It calls `state_dict()` by itself and does not say that it holds a batch in reserve, or that it has
ended the epoch without asking for more. It has no hook for that, so its own method is wrapped.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from functools import partialmethod
from typing import Any

from .job import Position

_wrapped: set[type] = set()


def follow_checkpoints() -> None:
    for package in ("lightning.pytorch", "pytorch_lightning"):
        loop = getattr(sys.modules.get(f"{package}.loops.fit_loop"), "_FitLoop", None)
        if hasattr(loop, "on_save_checkpoint") and loop not in _wrapped:
            _wrapped.add(loop)  # type: ignore[arg-type]
            loop.on_save_checkpoint = partialmethod(_save, loop.on_save_checkpoint)  # type: ignore[union-attr]


def _save(loop: Any, save: Any) -> Any:
    loaders = getattr(getattr(loop, "_combined_loader", None), "flattened", ())
    ours = [each for each in loaders if isinstance(getattr(each, "_newest", None), Position)]
    positions = [loader._newest for loader in ours]
    try:
        for loader, position in zip(ours, positions):
            loader._newest = _as_trained(position, loop)
        return save(loop)
    finally:
        for loader, position in zip(ours, positions):
            loader._newest = position


def _as_trained(position: Position, loop: Any) -> Position:
    progress, fetcher = loop.epoch_loop.batch_progress, loop._data_fetcher
    untrained = progress.current.ready - progress.current.processed
    # Once fit() has returned there is no fetcher. It held a batch if it knew of no length.
    untrained += len(getattr(fetcher, "batches", ())) if fetcher else loop.max_batches > sys.maxsize
    earlier = position.recent[-untrained] if 0 < untrained <= len(position.recent) else {}
    ended = progress.is_last_batch or position.finished
    return replace(position, **{**earlier, "finished": ended, "unasked": True})

"""What the library really did in a cell. The judge refuses a pass that lacks what was required."""

from __future__ import annotations

import os
import threading

from . import cell

BATCHES = "batches"  # The caller took a batch, and the loader let it finish taking them.
SAMPLES = "samples"  # Somebody read a sample.
FAULT = "fault"  # The sample that goes wrong was read.
RANKS = "ranks"  # A loader was asked for one rank's share.
# These two are worked out from who read the samples.
A_WORKER = "a worker"
TWO_WORKERS = "two workers"

_seen: set[str] = set()
_readers: dict[int, set[int]] = {}


def require(*names: str) -> None:
    cell.emit("required", names=names)


def saw(name: str) -> None:
    if name not in _seen:
        _seen.add(name)
        cell.emit("evidence", name=name)


def was_seen(name: str) -> bool:
    """In this process."""
    return name in _seen


def sample_read() -> None:
    """A few threads of each process are enough, and a loader may start one for every batch."""
    threads, thread = _readers.setdefault(os.getpid(), set()), threading.get_native_id()
    if len(threads) < 3 and thread not in threads:
        threads.add(thread)
        saw(SAMPLES)
        cell.emit("reader", thread=thread)


def lacking(features: tuple[str, ...]) -> None:
    """The backend was asked for these, and does not have them."""
    cell.emit("lacks", features=features)

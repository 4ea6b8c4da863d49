"""What a backend costs in one plain epoch, so that a budget means the same for all of them."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .. import __version__
from ..environments import cache
from ..plan.cell import Cell
from ..supervisor.launch import supervise
from ..supervisor.record import Spec
from .judge import judge


class Baseline(NamedTuple):
    bytes: int
    seconds: float


_measured: dict[Path, Baseline | None] = {}


def plain_epoch(spec: Spec, adapter: str) -> Spec:
    settings = {"adapter": adapter, "function": "loadercheck.child.baseline:plain_epoch"}
    workers, forked = spec.settings["workers"], spec.settings["start_method"] == "fork"
    return replace(
        spec,
        settings=spec.settings | settings | {"dataset": "", "evidence": []},
        # A loader may import its framework only now, on a busy machine. Without a baseline, its
        # cells would be charged for that import.
        timeout=30 + workers * (1 if forked else 15),
        budget=(1 + workers) << 29,
        spin_seconds=8,  # An import grows. A loader that only spins need not use up the timeout.
    )


def applied(cell: Cell, spec: Spec) -> Spec:
    baseline = _baseline(cell, spec) if cell.policy.measures_baseline else None
    if baseline is None:
        return spec
    return replace(
        spec,
        baseline=baseline.bytes,
        ready_copies=0,
        # Eight spawned workers can take longer to start than a reproducer takes to run.
        timeout=spec.timeout + min(20 * baseline.seconds, 600),
    )


def _baseline(cell: Cell, spec: Spec) -> Baseline | None:
    """None for a backend that has no loader, or fails at a plain epoch."""
    key = [__version__, spec.python, cell.backend.adapter, cell.workers, cell.start_method]
    path = cache.entry("baselines", cell.backend.environment, key)
    epoch = plain_epoch(spec, cell.backend.adapter)
    if path not in _measured:
        # The user's own packages change between runs, under the same path.
        _measured[path] = _measure(epoch) if cell.in_users_interpreter else _stored(path, epoch)
    return _measured[path]


def _stored(path: Path, epoch: Spec) -> Baseline | None:
    try:
        if baseline := _read(path):  # Before the lock, which a read-only cache cannot give.
            return baseline
        with cache.lock(path):
            if baseline := _read(path) or _measure(epoch):
                path.write_text(json.dumps(baseline))
            return baseline
    except OSError:  # A cache that cannot be written only costs time.
        return _measure(epoch)


def _read(path: Path) -> Baseline | None:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return Baseline(*json.loads(path.read_text()))
    return None


def _measure(epoch: Spec) -> Baseline | None:
    record = supervise(epoch)
    if not record.result or judge(record, kills=True).verdict not in ("pass", "orphan"):
        return None
    return Baseline(record.peak_bytes, record.seconds_since_ready)

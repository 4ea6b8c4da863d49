"""Workers read the right bytes from a file that is open for update.

A dataset spills its samples to a `TemporaryFile`, which cannot be opened again by name. Forked
workers share its offset, so one's seek lands under another's read.
"""

from __future__ import annotations

import tempfile
import threading
from typing import Any

import numpy as np

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.sync import Overtaking, scratch

# Globals, since a file and a lock do not pickle, and some libraries pickle even for a fork.
spill: Any = None
between_threads = threading.Lock()


class Spilled(Numbered):
    def __init__(self, race: Overtaking) -> None:
        super().__init__(2)
        self.race = race

    def __getitem__(self, index: Any) -> Array:
        size = super().__getitem__(index).nbytes
        with between_threads:
            spill.seek(2 * int(index) * size)
            self.race.before_read()
            data = spill.read(size)
            self.race.after_read()
        return np.frombuffer(data).copy()


@reproducer(
    kind="sharing",
    min_workers=2,
    start_methods="fork",
    timeout=40,
    memory="150 MiB",
    remedy="Read with os.pread, which shares no offset.",
)
def updated_file_in_workers(backend: Backend) -> None:
    global spill
    dataset = Spilled(Overtaking(readers=backend.workers, patience=2))
    with tempfile.TemporaryFile(buffering=0, dir=scratch()) as spill:
        # Junk follows each sample, or two readers could swap theirs and pass for a reordering.
        spill.write(np.array([dataset.sample(n) + junk for n in (0, 1) for junk in (0, np.nan)]))
        assert_each_once(backend.loader(dataset, batch_size=1), dataset)

"""Writing indices in LitData's format."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Callable
from unittest.mock import patch

from litdata.streaming import Cache

# What `optimize` sets for its writer. It would start two processes to write these few indices.
_ONE_WRITER = {"DATA_OPTIMIZER_GLOBAL_RANK": "0", "DATA_OPTIMIZER_NUM_WORKERS": "1"}
_ONE_WRITER["DATA_OPTIMIZER_NUM_NODES"] = "1"


def write(folder: Path, shards: list[range], record: Callable[[int], Any] = int) -> None:
    with patch.dict(os.environ, _ONE_WRITER):
        chunks = Cache(str(folder), chunk_size=len(shards[0]))
        for index in range(sum(map(len, shards))):
            chunks[index] = record(index)
        chunks.done()
        chunks.merge()


def write_padded(folder: Path, shards: list[range]) -> None:
    """Each record is its index and a quarter of a MiB."""
    write(folder, shards, lambda index: (index, bytes(1 << 18)))

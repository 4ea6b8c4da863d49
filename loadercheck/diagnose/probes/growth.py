"""What grows in a process while it reads a user's data, and what holds it."""

from __future__ import annotations

import copy
import itertools
import os
from typing import Any, Iterator

from loadercheck import Leak
from loadercheck.fixtures.leaks import assert_no_growth
from loadercheck.fixtures.readings import RESIDENT, of_process

from .culprits import sizes
from .reader import READING_SECONDS, Reader, for_a_while

_ROUNDS = 24


def _for_ever(reader: Reader) -> Iterator[Any]:
    """Epoch after epoch, unless one is empty."""
    empty = False
    while not empty:
        empty = True
        for sample in reader.samples(reader.keys[:16384]):
            empty = False
            yield sample


def growth_while_reading(process: str, reader: Reader, number: int) -> tuple[str, str]:
    """The evidence and the culprit, or two empty strings."""
    reader = copy.copy(reader)
    reads = reader.collated(_for_ever(reader))
    next(reads, None)  # A stream may fill a buffer first.
    # A round is as many samples as are quick to read, and cannot take much memory.
    per_round, start = 0, of_process(os.getpid())[RESIDENT]
    for _ in for_a_while(itertools.islice(reads, 512), READING_SECONDS / _ROUNDS):
        per_round += 1
        if of_process(os.getpid())[RESIDENT] - start > 16 << 20:
            break
    if reader.batch_size:  # A whole batch of slow samples would take far longer than a round.
        reader.batch_size = min(reader.batch_size, max(per_round, 1))
        reads = reader.collated(_for_ever(reader))
        next(reads, None)
    size = reader.batch_size or 1
    per_round, rounds, before = -(-per_round // size) * size, itertools.count(), sizes(reader)

    def one_round() -> None:
        next(rounds)
        for _ in for_a_while(itertools.islice(reads, per_round), 60):
            pass

    try:
        assert_no_growth(
            one_round,
            batches=per_round,
            rounds=_ROUNDS,
            process=process,
            seconds=2 * READING_SECONDS,
        )
    except Leak as leak:
        after, done = sizes(reader), next(rounds)
        grown = {name: count - before.get(name, 0) for name, count in after.items()}
        most = max(grown, key=grown.__getitem__, default="")
        culprit = "nothing that Python can see: look at what a native library opens or caches"
        if grown.get(most, 0) >= done / 4:
            culprit = f"{most} grew from {before.get(most, 0):,} to {after[most]:,} items"
        evidence = str(leak).replace("a batch", "a sample")
        return f"{evidence}\na round is {per_round:,} samples", culprit
    return "", ""

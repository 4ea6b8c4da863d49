"""A process that runs epochs for one contender: a request on each line, and an answer to each."""

from __future__ import annotations

import gc
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from contenders import CONTENDERS
from workloads import MARKS, WORKLOADS, arrays, marks, stack


def epoch(contender: str, folder: Path, name: str, length: int, purpose: str) -> dict[str, float]:
    """Run one epoch for its "time", its "memory" or to "verify" every byte.

    The clock runs from making the loader until it has shut down.
    """
    workload = WORKLOADS[name]
    dataset: Any = workload.source(length, folder)
    seen, first = 0, 0.0
    started = time.perf_counter()
    for batch in CONTENDERS[contender](dataset, workload):
        first = first or time.perf_counter() - started
        stop = min(seen + workload.batch_size, length)
        # The consumer is as light as it can be, which favours no loader.
        found = marks(batch)
        intact = len(found) == stop - seen and found[-1] == (stop - 1) % MARKS
        if purpose == "memory":
            intact &= found.tolist() == [index % MARKS for index in range(seen, stop)]
            # As a trainer does. PSS counts a shared page only once somebody has touched it.
            intact &= all(array.max() >= 0 for array in arrays(batch))
        if purpose == "verify":
            wanted = (workload.collate or stack)([dataset[index] for index in range(seen, stop)])
            pairs = zip(arrays(batch), arrays(wanted), strict=True)
            intact &= all(a.dtype == b.dtype and np.array_equal(a, b) for a, b in pairs)
        if not intact:
            raise SystemExit(f"{contender} gave wrong data for {name}, from sample {seen}")
        seen = stop
    seconds = time.perf_counter() - started
    if seen != length:
        raise SystemExit(f"{contender} gave {seen} of {length} samples for {name}")
    return {"rate": length / seconds, "first": first}


if __name__ == "__main__":
    # A trainer has its framework loaded whichever loader it uses, and pays for it at every fork.
    import torch  # noqa: F401

    for line in sys.stdin:
        answer = epoch(sys.argv[1], Path(sys.argv[2]), **json.loads(line))
        # A full collection that fell by chance in a later epoch would copy the heap after a fork.
        gc.collect()
        print(json.dumps(answer), flush=True)

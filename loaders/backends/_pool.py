"""`multiprocessing.Pool`, for the backends that terminate one in mid-epoch."""

from __future__ import annotations

import multiprocessing.pool
from typing import Any


class Pool(multiprocessing.pool.Pool):
    """Works around https://github.com/python/cpython/issues/96995, which is intermittent.

    terminate() may kill a worker that holds the lock of the results, and then wait for that lock.
    Here the parent takes it first, and sends its own last messages without it.
    """

    @classmethod
    def _terminate_pool(cls, tasks: Any, inqueue: Any, results: Any, *others: Any) -> None:
        with results._wlock:
            results._wlock = None
            super()._terminate_pool(tasks, inqueue, results, *others)  # type: ignore[misc]

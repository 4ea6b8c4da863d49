"""How long a sample takes, and in which function of yours."""

from __future__ import annotations

import cProfile
import time
from itertools import islice
from types import CodeType
from typing import Any, Iterator

from loadercheck import Backend
from loadercheck.runtime import cell
from loadercheck.runtime.imports import is_users

from ..declare import dataset_check
from ..probes.reader import Reader, for_a_while
from ..probes.workers import in_workers

_WORTH_PROFILING = 0.001  # Seconds. A quicker sample's profile is mostly the profiler's own cost.
_READS = ("__getitem__", "__iter__", "__next__", "<genexpr>")


def _seconds_each(samples: Iterator[Any]) -> float:
    start = time.perf_counter()
    count = sum(1 for _ in for_a_while(islice(samples, 256), 0.5))
    return (time.perf_counter() - start) / max(count, 1)


def _timed(reader: Reader, number: int) -> tuple[float, str]:
    samples = reader.samples()
    next(samples, None)  # It may open a file, or fill a buffer.
    if (seconds := _seconds_each(samples)) < _WORTH_PROFILING:
        return seconds, ""
    profile, start = cProfile.Profile(), time.perf_counter()
    profile.runcall(_seconds_each, reader.samples())
    total = time.perf_counter() - start
    own = [
        (entry.totaltime / total, code)
        for entry in profile.getstats()
        if isinstance(code := entry.code, CodeType) and is_users(code.co_filename)
    ]
    # Of those that take most of the time, the innermost takes the least.
    most = [(share, code) for share, code in own if share > 0.5 and code.co_name not in _READS]
    if not most:
        return seconds, ""
    share, code = min(most, key=lambda pair: pair[0])
    place = f"{code.co_filename}, line {code.co_firstlineno}"
    return seconds, f" {code.co_name}() takes {share:.0%} of that: {place}."


@dataset_check(topic="speed", turn=35, one_reader=True, kind="samples")
def dataset_read_time(backend: Backend) -> None:
    [(seconds, culprit)] = in_workers(backend, _timed, count=1)
    cell.note(f"Speed: a sample takes {seconds * 1000:.3g} ms.{culprit}")

"""A loop that skips a stream's errors comes to an end.

Training loops catch the error of a bad batch and ask for the next. An iterator that has given up,
and answers every later call with another error, keeps such a loop spinning for ever.
"""

from __future__ import annotations

from typing import NoReturn

from loadercheck import Backend, WrongError, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Numbered, Stream
from loadercheck.fixtures.faults import Failing
from loadercheck.fixtures.streams import require_lazy_streams
from loadercheck.runtime import evidence


def bad_sample() -> NoReturn:
    raise ValueError("a bad sample")


@reproducer(kind="errors", timeout=40, memory="150 MiB")
def skipping_errors_never_ends(backend: Backend) -> None:
    require_lazy_streams(backend)
    healthy, dataset = Numbered(64), Failing(bad_sample)
    assert_each_once(backend.divided_stream(Stream(healthy), batch_size=4), healthy)
    evidence.require(evidence.FAULT)
    batches, errors = iter(backend.divided_stream(Stream(dataset), batch_size=4)), 0
    while errors < 1000:
        try:
            next(batches)
        except StopIteration:
            return
        except Exception:
            errors += 1
    raise WrongError(f"one bad sample gave {errors} errors, and the epoch had not ended")

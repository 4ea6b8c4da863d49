"""A stream starts again in each epoch."""

from __future__ import annotations

from itertools import islice

from loadercheck import Backend, Unsupported, WrongData
from loadercheck.fixtures.ranks import run_ranks

from ..declare import NOT_FOR_THIS_JOB, dataset_check
from ..probes.culprits import explained, reachable
from ..probes.jobs import this_job
from ..probes.reader import Reader, for_a_while

FIX = """Keep the function that makes it, and call that in each __iter__.
rows = make_rows()"""


def _runs_dry(reader: Reader) -> tuple[int, str]:
    """The rows of a first pass that has no second, and the iterator that they came from."""
    samples = reader.samples()
    count = sum(1 for _ in for_a_while(samples, 1))
    if list(islice(samples, 1)) or list(islice(reader.samples(), 1)):
        return 0, ""
    held = (holder for _, value, holder in reachable(reader) if hasattr(type(value), "__next__"))
    return count, next(held, "")


@dataset_check(
    topic="later epochs",
    turn=15,
    like="one_shot_stream_runs_dry",
    applies=lambda split: not split.indexed,
    hides=lambda later: True,
    as_obstacle="the stream can be read only once",
    kind="samples",
    remedy="Make the stream's iterator in __iter__, and not beforehand.",
)
def dataset_stream_restarts(backend: Backend) -> None:
    job = this_job()
    if backend.workers:  # Each epoch's workers get a copy that nobody has read.
        raise Unsupported(NOT_FOR_THIS_JOB)
    # In a copy of this process, so that the other checks find the stream unread.
    [(count, culprit)] = run_ranks(lambda _: _runs_dry(Reader(job)), 1)
    if count:
        evidence = f"the first pass has {count:,} rows, and the second has none"
        fix = FIX if culprit else ""
        raise WrongData(explained("the stream is spent after one epoch", evidence, culprit, fix))

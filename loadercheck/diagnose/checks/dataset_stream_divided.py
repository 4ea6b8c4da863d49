"""Together, the workers yield each row of a stream once."""

from __future__ import annotations

import functools
from itertools import islice

from loadercheck import Backend, Unsupported, WrongData
from loadercheck.runtime import cell

from ..declare import dataset_check
from ..probes import rows, streams
from ..probes.culprits import explained, inner_streams
from ..probes.fingerprints import whole
from ..probes.jobs import this_job
from ..probes.reader import Reader
from ..probes.workers import in_workers, without_workers

DIVIDE = """Give each worker its share first, and shuffle after that.
if info := torch.utils.data.get_worker_info():
    rows = itertools.islice(rows, info.id, None, info.num_workers)"""
SAME_SHUFFLE = """Shuffle with a seed that the workers share, so that they divide one order.
info = torch.utils.data.get_worker_info()
seed = info.seed - info.id if info else torch.randint(2**62, ()).item()"""
NOT_AGAIN = """Do not divide by worker in __iter__: {path} gives each worker its own share already.
rows = self.{attribute}"""


def _divides_itself(reader: Reader, number: int) -> list[tuple[str, list[str]]]:
    return [
        (path, [whole(row) for row in islice(inner, 8)]) for path, inner in inner_streams(reader)
    ]


def _fix(backend: Backend, parts: list[rows.Rows], alone: list[rows.Rows], wrong: str) -> str:
    """Only for a cause that was seen."""
    counts = {len(part.rows) for part in [*parts, *alone]}
    if wrong.startswith("duplicated") or len(counts) == 1:
        return DIVIDE
    if "lost" in wrong and "repeated" in wrong:
        return SAME_SHUFFLE
    if "lost" in wrong:
        first, second, *_ = in_workers(backend, _divides_itself)
        for (path, start), (_, other) in zip(first, second):
            if not set(start) & set(other):
                return NOT_AGAIN.format(path=path, attribute=path.partition(".")[2])
    return ""


@dataset_check(
    topic="rows among workers",
    turn=80,
    like="stream_repeated_per_worker, split_after_shuffle",
    applies=lambda split: not split.indexed,
    hides=lambda later: later.name == "dataset_ranks_divided",
    as_obstacle="the stream is not divided among its workers",
    report="https://github.com/pytorch/pytorch/issues/30599",
    kind="sharding",
    min_workers=2,
    remedy="Have __iter__ ask which worker it is in, and yield only that worker's share. "
    "This is the bug of stream_repeated_per_worker.",
)
def dataset_stream_divided(backend: Backend) -> None:
    job = this_job()
    parts, alone = streams.by_worker(backend), []
    if not any(part.rows for part in parts):
        raise WrongData("the stream has no samples")
    try:
        if all(part.ended for part in parts):
            alone = without_workers(backend, functools.partial(streams.twice, parts=len(parts)))
    except Unsupported as reason:
        cell.note(f"Not checked: a pass without workers, as {reason}")
    if wrong := rows.misdivided(parts, alone, "workers"):
        culprit = f"{type(job.dataset).__name__}.__iter__"
        what, fix = (
            "the stream is not divided among its workers",
            _fix(backend, parts, alone, wrong),
        )
        raise WrongData(explained(what, wrong, culprit, fix))
    cell.note(rows.coverage(parts, alone))

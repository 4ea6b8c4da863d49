"""Together, the workers yield each row of a stream once."""

from __future__ import annotations

import functools

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.runtime import cell
from loadercheck.user import rows, streams
from loadercheck.user.culprits import explained
from loadercheck.user.jobs import this_job
from loadercheck.user.workers import require, without_workers

FIX = """Give each worker its share first, and shuffle after that or with a seed that all share.
info = torch.utils.data.get_worker_info()
mine = rows[info.id :: info.num_workers] if info else rows"""


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/30599",
    kind="sharding",
    min_workers=2,
    timeout=120,
    memory="4 GiB",
    remedy="Have __iter__ ask which worker it is in, and yield only that worker's share. "
    "This is the bug of stream_repeated_per_worker.",
)
def dataset_stream_divided(backend: Backend) -> None:
    job = this_job()
    require(not job.indexed)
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
        raise WrongData(
            explained("the stream is not divided among its workers", wrong, culprit, FIX)
        )
    cell.note(rows.coverage(parts, alone))

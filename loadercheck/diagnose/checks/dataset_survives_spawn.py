"""The dataset can be sent to a spawned worker, and read there.

Spawn is the default on macOS and Windows, and Python 3.14 no longer forks by default on Linux.
A job that forks does not need this, so there it is only advice.
"""

from __future__ import annotations

from loadercheck import Backend, WrongError
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.runtime import cell

from ..declare import dataset_check
from ..probes.culprits import explained, unpicklable
from ..probes.jobs import this_job
from ..probes.reader import Reader
from ..probes.workers import OwnLoader, in_workers, is_torchs

REMEDY = (
    "Hold no open handle, lock or lambda: make them in the worker, or drop them in __getstate__."
)


def read_the_first(reader: Reader, number: int) -> None:
    next(reader.samples(), None)


@dataset_check(
    topic="spawn",
    turn=30,
    one_reader=True,
    kind="errors",
    min_workers=1,
    timeout=180,
    remedy=REMEDY,
)
def dataset_survives_spawn(backend: Backend) -> None:
    job = this_job()
    # The reference reports what went wrong in a worker that is starting. Only torch's loader gives
    # a stream or a worker_init_fn the worker info that it may ask for.
    like = backend.loader([0]) if job.loader is None and not job.indexed else job.loader
    spawning = OwnLoader(like) if is_torchs(like) else Adapter(1, "spawn")
    spawning.workers, spawning.start_method = 1, "spawn"
    try:
        in_workers(spawning, read_the_first)
    except Exception as error:
        reason = str(error).partition("\n")[0]
        kind = f"{type(error).__name__}: " * (not isinstance(error, WrongError))
        finding = f"the dataset does not survive spawn: {kind}{reason}"
        parts = {name: getattr(job.loader, name, None) for name in ("collate_fn", "worker_init_fn")}
        found = (unpicklable(*part) for part in {"dataset": job.dataset, **parts}.items())
        culprit = next(filter(None, found), "")
        if backend.start_method in ("spawn", "forkserver"):
            raise WrongError(explained(finding, "", culprit, REMEDY)) from None
        advice = f"{finding}. Your job forks, and does not need it to."
        cell.note(f"Advice: {explained(advice, '', culprit, REMEDY)}")

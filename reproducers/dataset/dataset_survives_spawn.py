"""The dataset can be sent to a spawned worker, and read there.

Spawn is the default on macOS and Windows, and Python 3.14 no longer forks by default on Linux.
A job that forks does not need this, so there it is only advice.
"""

from typing import Any

from loadercheck import Backend, WrongError, reproducer
from loadercheck.fixtures.user_dataset import in_workers, indexed_dataset, read
from loadercheck.loaders.backends.reference import Adapter
from loadercheck.runtime import cell

REMEDY = (
    "Hold no open handle, lock or lambda: make them in the worker, or drop them in __getstate__."
)


def read_the_first(dataset: Any, number: int) -> None:
    read(dataset, 0)


@reproducer(kind="errors", min_workers=1, timeout=180, memory="4 GiB", remedy=REMEDY)
def dataset_survives_spawn(backend: Backend) -> None:
    indexed_dataset()
    try:
        # The reference, because it reports what went wrong in a worker that is starting.
        in_workers(Adapter(1, "spawn"), read_the_first)
    except Exception as error:
        finding = f"the dataset does not survive spawn: {type(error).__name__}: {error}"
        if backend.start_method in ("spawn", "forkserver"):
            raise WrongError(finding) from None
        cell.note(f"Advice: {finding}\n{backend.start_method} does not need it to. {REMEDY}")

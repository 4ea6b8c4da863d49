"""What a cell's supervisor is told."""

import os
import site
import sys
import tempfile

import psutil

from ..environments import cache
from ..environments.build import Environment
from ..plan.cell import Cell
from ..supervisor.launch import BOOT
from ..supervisor.record import Order

IDLE_SECONDS = 3
DATASET_IDLE_SECONDS = 15  # One sample may be a slow download.
STARTUP_SECONDS = 180
DATASET_STARTUP_SECONDS = 600


def for_cell(cell: Cell, environment: Environment) -> Order:
    """An order with no measured baseline: each process may be as large as the ready child."""
    reproducer, request = cell.entry.reproducer, cell.request
    polls_every = cell.backend.polls_every if reproducer.kills else 0
    question = {
        "adapter": cell.adapter,
        "function": f"{cell.entry.module}:{cell.entry.name}",
        "workers": cell.workers,
        "start_method": cell.start_method,
        "seed": request.seed,
        "packages": cell.packages,
        "folders": [str(folder) for folder in request.folders],
        "dataset": request.dataset,
        "memory": reproducer.memory,
        "polls_every": polls_every,
    }
    return Order(
        python=environment.python,
        variables=_variables(cell, environment),
        question=question,
        cwd=os.getcwd() if cell.in_own_interpreter else None,
        isolate_shm=_may_hide_shm(cell),
        startup_seconds=startup_seconds(cell),
        startup_bytes=psutil.virtual_memory().total * 3 // 4 if request.dataset else 4 << 30,
        timeout=reproducer.timeout + polls_every,
        idle_seconds=(DATASET_IDLE_SECONDS if request.dataset else IDLE_SECONDS) + polls_every,
        baseline=0,
        budget=reproducer.memory,
        ready_copies=1 + cell.workers,
    )


def startup_seconds(cell: Cell) -> int:
    return DATASET_STARTUP_SECONDS if cell.request.dataset else STARTUP_SECONDS


def _variables(cell: Cell, environment: Environment) -> dict[str, str]:
    variables = dict(os.environ)
    inherited = [os.path.abspath(one) for one in os.getenv("PYTHONPATH", "").split(":") if one]
    if cell.in_own_interpreter:
        inherited.insert(0, os.getcwd())
    else:
        variables = {k: v for k, v in variables.items() if not k.startswith(("PYTHON", "PYTEST"))}
        # OpenBLAS starts a thread for each core, and each spins for a while.
        variables |= {"OPENBLAS_NUM_THREADS": "1", **dict(cell.recipe.variables)}
        if environment.python == sys.executable:
            variables["PYTHONUSERBASE"] = site.getuserbase()  # The cell has another HOME.
        else:
            inherited = []
    # Without bytecode every worker compiles its imports. Ours stays out of the user's folders.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return variables | {
        "PYTHONPATH": os.pathsep.join([BOOT, *environment.path, *inherited]),
        "PYTHONPYCACHEPREFIX": str(cache.folder() / "bytecode"),
        "PYTHONHASHSEED": str(cell.request.seed),
        "PYTHONUNBUFFERED": "1",
    }


def _may_hide_shm(cell: Cell) -> bool:
    """A dataset, or the installation itself, may live in /dev/shm."""
    places = [os.getcwd(), tempfile.gettempdir(), str(cache.folder()), BOOT, *sys.path]
    in_shm = any(os.path.realpath(place).startswith("/dev/shm") for place in places)
    return not (in_shm or cell.request.dataset or os.getenv("LOADERCHECK_SHARED_SHM"))

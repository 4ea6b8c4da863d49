"""What a cell's supervisor is told."""

import os
import site
import sys
import tempfile

from ..environments import cache
from ..environments.build import Environment
from ..plan.cell import Cell
from ..supervisor.launch import BOOT
from ..supervisor.record import Spec


def for_cell(cell: Cell, environment: Environment) -> Spec:
    """A spec with no measured baseline: each process may be as large as the ready child."""
    reproducer, request, policy = cell.entry.reproducer, cell.request, cell.policy
    polls_every = cell.backend.polls_every if reproducer.kills else 0
    settings = {
        "adapter": cell.adapter,
        "function": f"{cell.entry.module}:{cell.entry.name}",
        "workers": cell.workers,
        "start_method": cell.start_method,
        # A user's job has its own, unless they name one.
        "sets_start_method": not request.dataset or bool(request.start_methods),
        "seed": request.seed,
        "variants": request.variants,
        "other_release": bool(cell.pins or request.newest or request.python),
        "packages": cell.packages,
        "folders": [str(folder) for folder in request.folders],
        "dataset": request.dataset,
        "ranks": request.ranks,
        "memory": reproducer.memory,
        "kills": reproducer.kills,
        "polls_every": polls_every,
        "wakes_every": 0 if request.dataset else cell.backend.polls_every,
        "evidence": cell.evidence,
        "first_failure_ends": policy.runs_twin,
    }
    return Spec(
        python=environment.python,
        variables=_variables(cell, environment),
        settings=settings,
        cwd=os.getcwd() if policy.own_interpreter else None,
        isolate_shm=policy.private_shm and _may_hide_shm(),
        startup_seconds=policy.startup_seconds,
        startup_bytes=policy.startup_bytes,
        timeout=reproducer.timeout + polls_every,
        idle_seconds=policy.idle_seconds + polls_every,
        baseline=0,
        budget=reproducer.memory,
        ready_copies=policy.copies_a_process * (1 + cell.workers),
        join_seconds=policy.join_seconds,
        builds_users_objects=bool(request.dataset),
    )


def _variables(cell: Cell, environment: Environment) -> dict[str, str]:
    variables = dict(os.environ)
    inherited = _folders_in("PYTHONPATH")
    if cell.policy.own_interpreter:
        inherited.insert(0, os.getcwd())
    else:
        variables = {k: v for k, v in variables.items() if not k.startswith(("PYTHON", "PYTEST"))}
        # OpenBLAS starts a thread for each core, and each spins for a while.
        variables |= {"OPENBLAS_NUM_THREADS": "1", **dict(cell.recipe.variables)}
        if environment.python == sys.executable:
            variables["PYTHONUSERBASE"] = site.getuserbase()  # The cell has another HOME.
        elif not cell.request.python:
            inherited = []
    # Without bytecode every worker compiles its imports. Ours stays out of the user's folders.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    if not cache.has_room():
        variables["PYTHONDONTWRITEBYTECODE"] = "1"
    added = _folders_in("LOADERCHECK_PYTHONPATH")  # For every cell, whatever its environment.
    return variables | {
        "PYTHONPATH": os.pathsep.join([BOOT, *added, *environment.path, *inherited]),
        "PYTHONPYCACHEPREFIX": str(cache.section("bytecode")),
        "PYTHONHASHSEED": str(cell.request.seed),
        "PYTHONUNBUFFERED": "1",
    }


def _folders_in(variable: str) -> list[str]:
    return [os.path.abspath(folder) for folder in os.getenv(variable, "").split(":") if folder]


def _may_hide_shm() -> bool:
    """The installation itself may live in /dev/shm."""
    places = [os.getcwd(), tempfile.gettempdir(), str(cache.folder()), BOOT, *sys.path]
    in_shm = any(os.path.realpath(place).startswith("/dev/shm") for place in places)
    return not (in_shm or os.getenv("LOADERCHECK_SHARED_SHM"))

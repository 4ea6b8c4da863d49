"""Mistakes that would spoil every cell, found once before any runs."""

import difflib
import sys
from dataclasses import replace

from packaging.version import Version

from ..environments import build, index
from ..environments.cache import BuildError
from ..plan import recipes
from ..plan.cell import Cell
from ..plan.options import Request
from ..supervisor.launch import supervise
from ..usage import UsageError
from . import baselines, specs
from .judge import judge


def check(request: Request, cells: list[Cell]) -> None:
    runnable = [cell for cell in cells if not cell.precomputed_verdict]
    if sys.platform != "linux":
        return
    for pin in request.pins:
        for cell in {one.backend.name: one for one in runnable if pin in one.pins}.values():
            _require_release(cell, *pin)
    targets = {cell.backend.name: cell for cell in runnable if cell.in_users_interpreter}
    for name, cell in targets.items():
        _require_usable(cell, f"--backend {name}")
    if request.dataset and runnable:
        _require_usable(runnable[0], f"--dataset {request.dataset}", request.dataset)


def _require_release(cell: Cell, package: str, version: str) -> None:
    try:
        build.get(cell.recipe)
    except BuildError:
        # Any other failure to build, an index that is down included, is the cells' setup-error.
        if package != "python":
            pythons = recipes.pythons_of(cell.backend)
            require_among(package, version, index.releases(package, pythons), pythons)


def require_among(package: str, version: str, releases: list[Version], pythons: list[str]) -> None:
    wanted = Version(Version(version).public)
    if not releases or wanted in releases:
        return
    final = [one for one in releases if not one.is_prerelease] or releases
    below, above = [one for one in final if one < wanted], [one for one in final if one > wanted]
    neighbours = [str(one) for one in below[-1:] + above[:1]]
    nearest = difflib.get_close_matches(version, neighbours, n=1, cutoff=0)[0]
    nearest = next((one for one in neighbours if one.startswith(f"{version}.")), nearest)
    raise UsageError(
        f"for Python {' or '.join(pythons)}, the index has no {package} {version}; "
        f"the nearest release is {nearest}"
    )


def _require_usable(cell: Cell, what: str, dataset: str = "") -> None:
    try:
        environment = build.get(replace(cell.recipe, needs=()))
    except BuildError:
        return
    spec = specs.for_cell(replace(cell, workers=0), environment)
    spec = baselines.plain_epoch(spec, cell.backend.adapter)
    record = supervise(replace(spec, settings=spec.settings | {"dataset": dataset}))
    verdict, diagnosis, _ = judge(record)
    if verdict == "setup-error":
        raise UsageError(f"{what}: {diagnosis.splitlines()[0]}")

"""Many results files as one run, and what that run lacks."""

from collections.abc import Sequence

from .. import __version__
from ..run.results import FORMAT, CellResult, Results, Run
from .cells import identity

# In `run.missing`, this tells a whole shard from a cell.
_SHARD = "shard "


def merge(shards: Sequence[Results], absent: Sequence[str] = ()) -> Results:
    """A cell that ran twice is kept twice, so that a later pass cannot hide a failure."""
    copies: dict[object, list[CellResult]] = {}
    for shard in shards:
        for cell in shard["cells"]:
            seen = copies.setdefault(identity(cell), [])
            if cell not in seen:  # A merged file may be given beside its own shards.
                seen.append(cell)
    runs = [shard["run"] for shard in shards]
    missing = [_SHARD + one for one in absent] + [one for run in runs for one in run["missing"]]
    run = Run(
        loadercheck=_joined([run["loadercheck"] for run in runs]) if runs else __version__,
        started=min((run["started"] for run in runs if run["started"]), default=""),
        seconds=round(sum(run["seconds"] for run in runs), 1),
        platform=_joined([run["platform"] for run in runs]),
        cores=max((run["cores"] for run in runs), default=0),
        seed=runs[0]["seed"] if runs else 0,
        interrupted=any(run["interrupted"] for run in runs),
        missing=list(dict.fromkeys(missing)),
    )
    return Results(format=FORMAT, run=run, cells=[one for same in copies.values() for one in same])


def _joined(values: list[str]) -> str:
    return ", ".join(filter(None, dict.fromkeys(values)))


def gaps(results: Results) -> list[str]:
    """Each reason why the run is not green even if all its cells are as expected."""
    missing = results["run"]["missing"]
    found = [f"missing {one}" for one in missing if one.startswith(_SHARD)]
    if results["run"]["interrupted"]:
        found.append("the run was interrupted")
    if not missing and all(cell["verdict"] == "unsupported" for cell in results["cells"]):
        found.append("no cell ran")
    return found + [f"missing cell {one}" for one in missing if not one.startswith(_SHARD)]


def status(results: Results) -> str:
    surprises = sum(not cell["as_expected"] for cell in results["cells"])
    words = [f"{surprises:,} unexpected verdict{'s' * (surprises != 1)}"] if surprises else []
    words += ["incomplete run"] if gaps(results) else []
    return ", ".join(words).capitalize() or "Every verdict is as expected"


def is_green(results: Results) -> bool:
    return not gaps(results) and all(cell["as_expected"] for cell in results["cells"])

"""The part of the full product that the nightly run has time for."""

from .cell import Cell

# Every rule is asked at 0 and 2 workers, and at the other count that is hardest on its kind.
_KINDS_AT = {
    1: ("lifetime", "errors"),  # No other worker can stand in for the one that stops.
    4: ("samples", "resuming", "mixing"),  # Workers are at different places in the epoch.
    8: ("sharding", "batches"),  # There are more workers than shards or batches.
}
# A start method decides what a worker inherits, what is pickled, and whose child the worker is.
_KINDS_UNDER_EACH_METHOD = ("lifetime", "errors", "sharing", "randomness")
_FEATURE_OF_KIND = {"resuming": "state", "mixing": "mix"}


def has(cell: Cell, usual_method: str) -> bool:
    if _is_declared_unsupported(cell):
        return False
    if cell.start_method == usual_method and cell.workers in (0, 2):
        return True
    if cell.entry.name.startswith("scenario_"):  # Each starts its workers dozens of times.
        return False
    if _repeats_known_hang(cell, usual_method):
        return False
    kind = cell.entry.reproducer.kind
    if cell.start_method == usual_method:
        return kind in _KINDS_AT.get(cell.workers, ())
    return cell.workers == 2 and kind in _KINDS_UNDER_EACH_METHOD and not cell.backend.workers_from


def _is_declared_unsupported(cell: Cell) -> bool:
    """Such a cell would import its framework only to say what backend.toml says."""
    reproducer, lacks = cell.entry.reproducer, cell.may_lack or ()
    needs = [_FEATURE_OF_KIND.get(reproducer.kind)]
    if reproducer.uses_workers:
        needs += ["loader"] if cell.workers else ["loader", "zero_workers"]
    return any(feature in lacks for feature in needs)


def _repeats_known_hang(cell: Cell, usual_method: str) -> bool:
    """A hang that spins takes its whole timeout, and the cell at 2 workers checks the entry.

    An entry for some releases or scenarios may not hold here, and a twin's hang tests the harness.
    """
    return not cell.policy.runs_twin and any(
        known.verdict == "hang"
        and not (known.versions or known.when)
        and known.covers(cell.backend.name, 2, usual_method)
        for known in cell.known
    )

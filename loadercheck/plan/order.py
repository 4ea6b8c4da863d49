"""The order in which cells run."""

from collections.abc import Sequence
from typing import Any

from .cell import Cell


def turns(cells: Sequence[Cell], jobs: int) -> list[int]:
    """The places of the cells, in the order to give them to xdist."""
    places = sorted(range(len(cells)), key=lambda place: _turn(cells[place]))
    if len({cell.backend.name for cell in cells}) > 1:
        return places  # Each job then needs few templates.
    # xdist gives each job one stretch of the list. The long cells must not all be in the first.
    return [place for job in range(jobs) for place in places[job::jobs]]


def _turn(cell: Cell) -> tuple[Any, ...]:
    """Cells that can share a template run together, and those that may take long run first."""
    if cell.precomputed_verdict:
        return ()  # It starts nothing, and its reproducer may not even load.
    reproducer = cell.entry.reproducer
    template = (cell.backend.name, cell.pins, reproducer.needs) if cell.starts_warm else ()
    # A cell of scenarios starts its workers hundreds of times.
    scenario_workers = cell.workers + 1 if cell.entry.name.startswith("scenario_") else 0
    return template, -scenario_workers, cell.start_method, -reproducer.timeout

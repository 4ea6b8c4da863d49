"""What differs between a run and an earlier one."""

from collections.abc import Hashable
from dataclasses import dataclass

from ..run.results import CellResult, Results
from . import cells, failures


@dataclass(frozen=True)
class Changes:
    changed: list[tuple[CellResult, CellResult]]  # Before and now, the unexpected first.
    new: list[CellResult]
    gone: list[CellResult]
    # Scenario by scenario, in the cells whose outcome is the same.
    scenarios: failures.Difference

    @property
    def tally(self) -> str:
        changed = len(self.changed) + len(self.scenarios.lines())
        return f"{changed:,} changed, {len(self.new):,} new, {len(self.gone):,} gone"

    def lines(self) -> list[str]:
        return [
            *(f"{cells.name(now)}: {describe(before, now)}" for before, now in self.changed),
            *self.scenarios.lines(),
            *(f"{cells.name(cell)}: new, {cells.outcome(cell)}" for cell in self.new),
            *(f"{cells.name(cell)}: gone, was {cells.outcome(cell)}" for cell in self.gone),
        ]


def between(baseline: Results, results: Results) -> Changes:
    earlier, later = _by_identity(baseline), _by_identity(results)
    pairs = [(earlier[key], cell) for key, cell in later.items() if key in earlier]
    changed = [pair for pair in pairs if cells.outcome(pair[0]) != cells.outcome(pair[1])]
    alike = [pair for pair in pairs if cells.outcome(pair[0]) == cells.outcome(pair[1])]
    return Changes(
        scenarios=failures.between(pair for pair in alike if _lists_its_scenarios(pair[0])),
        changed=sorted(changed, key=lambda pair: pair[1]["as_expected"]),
        new=[cell for key, cell in later.items() if key not in earlier],
        gone=[cell for key, cell in earlier.items() if key not in later],
    )


def _lists_its_scenarios(cell: CellResult) -> bool:
    """A file from before cells listed those that passed cannot tell a new scenario from a fault."""
    return bool(cell["passed_scenarios"])


def since_locked(results: Results) -> list[str]:
    """What the newest releases broke and fixed, if the run has the locked ones' cells too."""
    locked = _by_identity(results)
    newest = [cell for cell in results["cells"] if cell["newest"]]
    places = [(cells.identity({**cell, "newest": False}), cell) for cell in newest]
    return failures.between((locked[key], cell) for key, cell in places if key in locked).lines()


def _by_identity(results: Results) -> dict[Hashable, CellResult]:
    """Of a cell that ran twice, the unexpected outcome counts."""
    found: dict[Hashable, CellResult] = {}
    for cell in results["cells"]:
        key = cells.identity(cell)
        if key not in found or not cell["as_expected"]:
            found[key] = cell
    return found


def describe(before: CellResult, now: CellResult) -> str:
    """With the packages that moved, which are the first suspects."""
    moved = [
        f"{name} {before['versions'][name]} to {version}"
        for name, version in now["versions"].items()
        if before["versions"].get(name, version) != version
    ]
    said = f"was {cells.outcome(before)}, now {cells.outcome(now)}"
    return f"{said} ({', '.join(moved)})" if moved else said

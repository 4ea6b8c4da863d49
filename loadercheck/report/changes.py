"""What differs between a run and an earlier one."""

from collections.abc import Hashable
from dataclasses import dataclass

from ..run.results import CellResult, Results
from . import cells


@dataclass(frozen=True)
class Changes:
    changed: list[tuple[CellResult, CellResult]]  # Before and now, the unexpected first.
    new: list[CellResult]
    gone: list[CellResult]

    @property
    def tally(self) -> str:
        return f"{len(self.changed):,} changed, {len(self.new):,} new, {len(self.gone):,} gone"

    def lines(self) -> list[str]:
        return [
            *(f"{cells.name(now)}: {describe(before, now)}" for before, now in self.changed),
            *(f"{cells.name(cell)}: new, {cells.outcome(cell)}" for cell in self.new),
            *(f"{cells.name(cell)}: gone, was {cells.outcome(cell)}" for cell in self.gone),
        ]


def between(baseline: Results, results: Results) -> Changes:
    earlier, later = _by_identity(baseline), _by_identity(results)
    pairs = [(earlier[key], cell) for key, cell in later.items() if key in earlier]
    changed = [pair for pair in pairs if cells.outcome(pair[0]) != cells.outcome(pair[1])]
    return Changes(
        changed=sorted(changed, key=lambda pair: pair[1]["as_expected"]),
        new=[cell for key, cell in later.items() if key not in earlier],
        gone=[cell for key, cell in earlier.items() if key not in later],
    )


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

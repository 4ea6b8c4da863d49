"""The failures in cells, one for each scenario and finding, and how two runs differ in them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from loadercheck.fixtures.scenarios import Scenario

from ..run import findings
from ..run.results import CellResult
from ..run.scenarios import outcome_of
from ..run.signatures import identity
from ..usage import UsageError
from ..verdicts import FAILURES, FindingData
from . import cells


class Failure(NamedTuple):
    cell: CellResult
    scenario: Scenario | None  # None for a failure of the cell itself.
    finding: FindingData

    @property
    def symptom(self) -> Hashable:
        """Without the frame, since a release may rename a function and keep its bug."""
        verdict, facts, _ = identity(self.finding)
        return verdict, tuple(fact for fact in facts if fact[0] != "frame")

    @property
    def size(self) -> tuple[int, ...]:
        """For sorting: the plainest scenario first."""
        variants = len(self.scenario.variants) if self.scenario else 0
        return variants, self.cell["workers"], len(str(self.scenario))

    def __str__(self) -> str:
        where = f"{self.scenario}: " if self.scenario else ""
        return f"{self.finding['verdict']}: {where}{self.finding['text']}"


class Difference(NamedTuple):
    broke: list[list[Failure]]  # Grouped by cause, each group with its smallest first.
    fixed: list[list[Failure]]
    changed: list[list[Failure]]  # In scenarios that fail on both sides, in different ways.

    def lines(self) -> list[str]:
        titled = self._asdict().items()
        return [f"{title}: {summary(group)}" for title, groups in titled for group in groups]


def of(cell: CellResult) -> Iterator[Failure]:
    for event in cell["failed_scenarios"]:
        try:
            outcome = outcome_of(event)
        except (KeyError, TypeError, ValueError) as error:
            raise UsageError(f"{cells.name(cell)} has a damaged scenario: {error!r}") from None
        yield from (Failure(cell, outcome.scenario, finding) for finding in outcome.findings)
    own = cell["findings"]
    if not own and not cell["failed_scenarios"]:  # A file from before cells had findings.
        own = findings.of_failure(cell["verdict"], cell["detail"])
    for finding in own:
        yield Failure(cell, None, {"facts": {}, "amounts": {}} | finding)


def shows(cell: CellResult, failure: Failure) -> bool:
    """Whether the cell has this failure too, and about as badly."""
    return any(
        (other.scenario, other.symptom) == (failure.scenario, failure.symptom)
        and _is_as_bad(other.finding, failure.finding)
        for other in of(cell)
    )


def _is_as_bad(finding: FindingData, other: FindingData) -> bool:
    """Amounts move a little with an order or a race, and a leak's move a lot."""
    if finding["verdict"] == "leak":
        return True
    return all(
        2 * finding["amounts"].get(name, 0) >= amount for name, amount in other["amounts"].items()
    )


def was_judged(cell: CellResult, scenario: Scenario | None) -> bool:
    """A failure that is gone because it was not tried has not been fixed."""
    if cell["verdict"] not in ("pass", *FAILURES):
        return False
    failed = (failure.scenario for failure in of(cell))
    return scenario is None or repr(scenario) in cell["passed_scenarios"] or scenario in failed


def between(pairs: Iterable[tuple[CellResult, CellResult]]) -> Difference:
    """Each pair is one cell, before and now."""
    broke: list[Failure] = []
    fixed: list[Failure] = []
    changed: list[Failure] = []
    for before, now in pairs:
        for failure in of(now) if before["verdict"] != "setup-error" else ():
            if not shows(before, failure):
                (changed if _was_hidden(failure, before) else broke).append(failure)
        for failure in of(before):
            passes = not any(other.scenario == failure.scenario for other in of(now))
            if passes and was_judged(now, failure.scenario):
                fixed.append(failure)
    return Difference(by_cause(broke), by_cause(fixed), by_cause(changed))


def _was_hidden(failure: Failure, before: CellResult) -> bool:
    """A fix can uncover another failure of its scenario. One that has only grown is a break."""
    earlier = [other for other in of(before) if other.scenario == failure.scenario]
    alike = (
        (other.symptom, other.finding["amounts"].keys())
        == (failure.symptom, failure.finding["amounts"].keys())
        for other in earlier
    )
    return bool(failure.scenario and earlier) and not any(alike)


def by_cause(failures: Iterable[Failure]) -> list[list[Failure]]:
    """By the known cause, or else by the symptom. Then a variant's own failures are kept apart."""
    groups: dict[Hashable, list[Failure]] = {}
    for failure in sorted(failures, key=lambda failure: failure.size):
        cell, cause = failure.cell, failure.finding.get("cause")
        key: Hashable = (cell["backend"], cells.release(cell), cell["reproducer"], failure.symptom)
        key = key, cause or tuple(sorted(failure.finding["amounts"]))
        if key not in groups and not cause and failure.scenario and failure.scenario.variants:
            key = key, failure.scenario.variants
        groups.setdefault(key, []).append(failure)
    return list(groups.values())


def summary(group: Sequence[Failure]) -> str:
    smallest = group[0]
    count = len({(failure.scenario, cells.name(failure.cell)) for failure in group})
    more = f" (and {count - 1} more)" if count > 1 else ""
    return f"{cells.name(smallest.cell)}: {smallest}{more}"

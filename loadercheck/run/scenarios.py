"""A cell of many scenarios has one verdict. A known failure must not hide another in it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from loadercheck.fixtures.scenarios import Scenario
from loadercheck.fixtures.scenarios.session import Outcome

from ..plan.cell import Cell
from ..plan.expectations import Known, numbers_of
from ..supervisor.record import Record
from ..verdicts import FAILURES, FindingData
from . import findings

_MOST_LISTED = 10
# A scenario that ends in one of these never comes to the rule.
STOPS = ("error", "hang", "crash")


def outcome_of(event: Mapping[str, Any]) -> Outcome:
    verdict, complaint = event["verdict"], event["complaint"]
    found = findings.of_failure(verdict, complaint, event.get("findings", ()))
    return Outcome(Scenario.from_json(event["scenario"]), verdict, complaint, tuple(found))


def explains(known: Known, finding: FindingData, outcome: Outcome, workers: int) -> bool:
    if not known.applies_to(outcome.scenario, workers):
        return False
    return not known.objection(finding, outcome.complaint, numbers_of(workers, outcome.scenario))


def unexplained(entries: Sequence[Known], outcome: Outcome, workers: int) -> Outcome | None:
    """The outcome with only the findings that no entry explains, if there are any."""
    new = tuple(
        finding
        for finding in outcome.findings
        if not any(explains(known, finding, outcome, workers) for known in entries)
    )
    if not new:
        return None
    complaint = outcome.complaint if new[0] is outcome.findings[0] else new[0]["text"]
    return outcome._replace(complaint=complaint, findings=new)


def narrowed(cell: Cell, record: Record) -> tuple[Cell, Record]:
    """The failures that the cell is to show, and the one known failure to compare it with.

    Failures that no entry explains come first. Otherwise the cell shows them all, and names the
    entries that explained nothing.
    """
    outcomes = [outcome_of(event) for event in record.scenarios]
    if not outcomes:
        # The chosen variants may leave the rule nothing to judge, and its entries nothing to show.
        narrow = "none" not in (cell.request.variants or ["none"])
        is_scenarios = cell.entry.name.startswith("scenario_") and not cell.proves
        return replace(cell, known=()) if narrow and is_scenarios else cell, record
    entries = [known for known in cell.known if known.holds_for(record.versions)]
    events = [_with_causes(outcome, entries, cell.workers).to_json() for outcome in outcomes]
    record = replace(record, scenarios=events)
    failed = [outcome for outcome in outcomes if outcome.verdict in FAILURES]
    if tuple(record.result or ()) != (failed[0].as_result() if failed else ("pass", "")):
        # The result is the cell's own, such as a setup error on the way.
        return replace(cell, known=tuple(known for known in entries if not known.when)), record
    new = [rest for outcome in failed if (rest := unexplained(entries, outcome, cell.workers))]
    if new:
        # A twin stops at its first failure, so there is no other for its signature to match.
        twin = cell.known if cell.policy.runs_twin else ()
        return replace(cell, known=twin), _showing(record, new)
    stale = _stale(entries, outcomes, cell.workers)
    if cell.request.variants:
        stale = tuple(known for known in stale if _met_in_full(known, cell.request.variants))
    shown = stale
    if failed:
        shown = _explaining(entries, failed[0].findings[0], failed[0], cell.workers)
    cell = replace(cell, known=shown[:1], symptom_matched=True, stale=stale)
    return cell, _showing(record, failed)


def _met_in_full(known: Known, variants: Sequence[str]) -> bool:
    """Whether a run of only these variants could do without the entry. Another may need it."""
    named = dict(known.when).get("variants", "none")
    return set(named if isinstance(named, tuple) else [named]) <= set(variants)


def _explaining(
    entries: Sequence[Known], finding: FindingData, outcome: Outcome, workers: int
) -> tuple[Known, ...]:
    return tuple(known for known in entries if explains(known, finding, outcome, workers))


def _with_causes(outcome: Outcome, entries: Sequence[Known], workers: int) -> Outcome:
    named = []
    for finding in outcome.findings:
        explaining = _explaining(entries, finding, outcome, workers)
        named.append(explaining[0].named_in(finding) if explaining else finding)
    return outcome._replace(findings=tuple(named))


def _stale(
    entries: Sequence[Known], outcomes: Sequence[Outcome], workers: int
) -> tuple[Known, ...]:
    """The entries whose failure some scenario could have shown, though none did.

    One cause may show in several ways, some of them rare, and any of them proves it is still there.
    """
    used = [
        known
        for known in entries
        if any(
            explains(known, found, outcome, workers)
            for outcome in outcomes
            for found in outcome.findings
        )
    ]
    causes = {known.cause for known in used if known.cause}
    return tuple(
        known
        for known in entries
        if known not in used
        and known.cause not in causes
        and any(_could_show(known, outcome, workers) for outcome in outcomes)
    )


def _could_show(known: Known, outcome: Outcome, workers: int) -> bool:
    came_so_far = outcome.verdict not in STOPS or known.verdict in STOPS
    return came_so_far and known.applies_to(outcome.scenario, workers)


def _showing(record: Record, failures: Sequence[Outcome]) -> Record:
    if not failures:
        return record
    first, *others = failures
    parts = [describe(first)]
    if others:
        lines = [f"  {other.scenario}: {_headline(other)}" for other in others[:_MOST_LISTED]]
        parts.append("\n".join([f"And {len(others)} more:", *lines]))
    return replace(record, result=(first.verdict, "\n\n".join(parts)))


def describe(outcome: Outcome) -> str:
    return f"{outcome.scenario}: {outcome.complaint.rstrip()}\n\n{outcome.scenario!r}"


def _headline(outcome: Outcome) -> str:
    return outcome.complaint.partition("\n")[0]

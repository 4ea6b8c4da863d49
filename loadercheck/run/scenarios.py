"""A cell of many scenarios has one verdict. A known failure must not hide another in it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from loadercheck.fixtures.scenarios import Scenario
from loadercheck.fixtures.scenarios.session import Outcome

from ..plan.cell import Cell
from ..plan.expectations import Known
from ..supervisor.record import Record
from ..verdicts import FAILURES

_MOST_LISTED = 10


def outcome_of(event: Mapping[str, Any]) -> Outcome:
    return Outcome(Scenario.from_json(event["scenario"]), event["verdict"], event["complaint"])


def explains(known: Known, outcome: Outcome) -> bool:
    symptom = known.verdict == outcome.verdict and re.search(known.signature, outcome.complaint)
    return bool(symptom) and known.applies_to(outcome.scenario)


def narrowed(cell: Cell, record: Record) -> tuple[Cell, Record]:
    """The outcome that is to be compared, and the one known failure to compare it with.

    That is a failure that no entry explains; else an entry whose scenarios did not fail as it
    says; else the first known failure.
    """
    outcomes = [outcome_of(event) for event in record.scenarios]
    failed = [one for one in outcomes if one.verdict in FAILURES]
    # Any other result is the cell's own, such as a setup error on the way.
    if not outcomes or not record.result or record.result[0] != [*failed, *outcomes][0].verdict:
        return cell, record
    entries = [known for known in cell.known if known.holds_for(record.versions)]
    if new := [one for one in failed if not any(explains(known, one) for known in entries)]:
        # A twin stops at its first failure, so there is no other for its signature to match.
        return replace(cell, known=cell.known * cell.policy.runs_twin), _showing(record, new)
    for known in entries:
        tried = [one for one in outcomes if known.applies_to(one.scenario)]
        if tried and all(one.verdict == "pass" for one in tried):
            passed = replace(record, result=("pass", ""), ending="ended", exit_status=0)
            return replace(cell, known=(known,)), replace(passed, survivors=0)
    first = [known for known in entries if failed and explains(known, failed[0])]
    return replace(cell, known=tuple(first[:1]), symptom_matched=True), _showing(record, failed)


def _showing(record: Record, failures: Sequence[Outcome]) -> Record:
    if not failures:
        return record
    first, *others = failures
    parts = [describe(first)]
    if others:
        lines = [f"  {one.scenario}: {headline(one)}" for one in others[:_MOST_LISTED]]
        parts.append("\n".join([f"And {len(others)} more:", *lines]))
    return replace(record, result=(first.verdict, "\n\n".join(parts)))


def describe(outcome: Outcome) -> str:
    return f"{outcome.scenario}: {outcome.complaint.rstrip()}\n\n{outcome.scenario!r}"


def headline(outcome: Outcome) -> str:
    return outcome.complaint.partition("\n")[0]

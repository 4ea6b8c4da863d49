"""The results file. docs/results.md describes each field."""

import json
import os
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, TypedDict

from loadercheck.fixtures.scenarios import Scenario

from .. import __version__
from ..supervisor.record import Record
from ..verdicts import FAILURES, FindingData

FORMAT = 1


class KnownFailure(TypedDict):
    signature: str
    upstream: str  # bug, documented, unreported, or twin
    url: str
    note: str


class CellResult(TypedDict):
    reproducer: str
    backend: str
    workers: int
    start_method: str
    pins: dict[str, str]
    newest: bool
    python: str  # The user's interpreter, if the cell ran in one.
    dataset: str
    versions: dict[str, str]
    seed: int
    verdict: str
    expected: str
    as_expected: bool  # False as well for the expected verdict with another symptom.
    known: KnownFailure | None
    findings: list[FindingData]  # The cell's own. Each failed scenario has its own too.
    stale: list[str]  # Where the entries are that explained nothing, and should have.
    settings: list[str]  # What the adapter sets, beyond the defaults, that bears on this rule.
    workarounds: list[str]  # What we do to keep an intermittent fault out of every cell.
    headline: str
    detail: str
    command: str
    kind: str
    rule: str
    reports: list[str]
    seconds: float
    warm: bool  # It was forked from a template.
    phases: dict[str, float]  # Seconds in each, and of CPU.
    peak_bytes: int
    budget_bytes: int
    limit_bytes: int  # The budget and the backend's baseline.
    memory: list[tuple[float, int]]  # Seconds and bytes.
    series: list[dict[str, Any]]  # What leaked: process, signal, and a value for each round.
    failed_scenarios: list[dict[str, Any]]  # Each: scenario, verdict, complaint and findings.
    passed_scenarios: list[str]  # Each as Python would write it.


class Run(TypedDict):
    loadercheck: str
    started: str
    seconds: float
    platform: str
    cores: int
    seed: int
    interrupted: bool
    missing: list[str]  # Cells that did not finish, and shards that never arrived.


class Results(TypedDict):
    format: int
    run: Run
    cells: list[CellResult]


def run_since(started: datetime, seed: int, interrupted: bool, missing: list[str]) -> Run:
    return Run(
        loadercheck=__version__,
        started=started.isoformat(timespec="seconds"),
        seconds=round((datetime.now(UTC) - started).total_seconds(), 1),
        platform=f"{platform.system()} {platform.machine()}",
        cores=os.cpu_count() or 1,
        seed=seed,
        interrupted=interrupted,
        missing=missing,
    )


def cell_of(verdict: str, parts: Sequence[str], record: Record) -> CellResult:
    """A cell that was to pass, with what was recorded. The first part is its diagnosis."""
    return CellResult(
        reproducer="",
        backend="",
        workers=0,
        start_method="",
        pins={},
        newest=False,
        python="",
        dataset="",
        versions=record.versions,
        seed=0,
        verdict=verdict,
        expected="pass",
        as_expected=verdict == "pass",
        known=None,
        findings=[],
        stale=[],
        settings=[],
        workarounds=[],
        headline=storable(parts[0].partition("\n")[0], 300),
        detail="\n\n".join(storable(part, 200_000) for part in parts if part),
        command="",
        kind="",
        rule="",
        reports=[],
        seconds=round(record.seconds, 3),
        warm=record.warm,
        phases={name: round(seconds, 3) for name, seconds in record.phases.items()},
        peak_bytes=record.peak_bytes,
        budget_bytes=0,
        limit_bytes=record.limit_bytes,
        memory=record.memory,
        series=record.series,
        failed_scenarios=[
            {
                **event,
                "complaint": storable(event["complaint"], 20_000),
                "findings": storable_findings(event["findings"]),
            }
            for event in record.scenarios
            if event["verdict"] in FAILURES
        ],
        passed_scenarios=[
            repr(Scenario.from_json(event["scenario"]))
            for event in record.scenarios
            if event["verdict"] == "pass"
        ],
    )


def storable_findings(findings: Sequence[FindingData]) -> list[FindingData]:
    text = json.dumps(findings, ensure_ascii=False)
    return list(json.loads(text.encode(errors="replace")))


def storable(text: str, most: int) -> str:
    """An exception's message can be of any length, and hold halves of surrogate pairs."""
    if len(text) > most:
        text = f"{text[: most * 3 // 4]} [...] {text[-most // 4 :]}"
    return text.encode(errors="backslashreplace").decode()

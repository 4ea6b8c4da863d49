"""Running one cell."""

import sys
from dataclasses import replace

from ..declare import DeclarationError, Reproducer
from ..environments import build, cache
from ..environments.cache import BuildError
from ..plan.cell import Cell
from ..supervisor.launch import supervise_next
from ..supervisor.record import Record, Spec
from ..verdicts import FAILURES
from . import baselines, scenarios, specs
from .judge import Judgement, compare, findings_of, fixed_in_working_copy, judge
from .results import CellResult, KnownFailure, cell_of, storable_findings

NOT_LINUX = "loadercheck needs Linux to watch a process tree; nothing was checked on this system"
WAIT_AT_EXIT = (
    "a cell lets its workers finish starting before it exits, as torch sometimes prints an error "
    "otherwise (pytorch 101327)"
)


def prepare(cell: Cell) -> Spec | Judgement:
    """Build what the cell needs, which may take minutes, or say why it will not run."""
    if cell.precomputed_verdict:
        return Judgement(*cell.precomputed_verdict)
    if sys.platform != "linux":
        return Judgement("unsupported", NOT_LINUX)
    try:
        environment = build.get(cell.recipe)
    except BuildError as error:
        return Judgement("setup-error", str(error))
    return baselines.applied(cell, specs.for_cell(cell, environment))


def execute(cell: Cell, prepared: Spec | Judgement) -> CellResult:
    if isinstance(prepared, Judgement):
        return result_of(cell, prepared, Record())
    record = supervise_next(prepared, cell.backend.adapter if cell.starts_warm else "")
    cell, record = scenarios.narrowed(cell, record)
    return result_of(cell, judge(record, cell.entry.reproducer.kills), record)


def _declared(cell: Cell) -> Reproducer | None:
    try:
        return cell.entry.reproducer
    except DeclarationError:
        return None


def result_of(cell: Cell, judgement: Judgement, record: Record) -> CellResult:
    reproducer = _declared(cell)
    found = findings_of(judgement, record)
    stale, gone = cell.stale, fixed_in_working_copy(cell, judgement, record.versions)
    if gone:
        cell = replace(
            cell,
            known=tuple(entry for entry in cell.known if entry not in gone),
            stale=tuple(entry for entry in stale if entry not in gone),
        )
    # Pins say what was expected of a cell whose environment could not be built.
    expected, known, surprise = compare(cell, judgement, record.versions or dict(cell.pins), found)
    if known and not surprise:
        found = [known.named_in(finding) for finding in found]
    parts = [judgement.diagnosis]
    parts += [f"Good news: a known failure is gone. Remove {entry.place}." for entry in gone]
    if surprise:
        parts.append(f"Unexpected: {surprise}.")
    if judgement.verdict == "setup-error" and not cell.precomputed_verdict:
        parts.append(cache.remedy(f"{judgement.diagnosis} {record.python}"))
    stopped = judgement.verdict in ("error", "hang", "crash")
    if reproducer and stopped and reproducer.kind != "errors" and cell.policy.unrelated_error:
        parts.append(cell.policy.unrelated_error)
    elif reproducer and judgement.verdict in FAILURES:
        about = [f"Rule: {reproducer.rule}"]
        about += [f"Reported: {url}" for url in reproducer.reports]
        about += [f"Remedy: {reproducer.remedy}"] * bool(reproducer.remedy)
        parts.append("\n".join(about))
    versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    ran = cell.backend.settings if judgement.verdict != "unsupported" else ()
    settings = [one.label for one in ran if cell.entry.name in one.reproducers]
    closing = [f"Versions: {versions or 'none, as nothing ran'}"]
    closing += [f"Setting: {label}" for label in settings]
    closing += [f"Workaround: {what}" for what in cell.backend.workarounds]
    closing += [f"Seed: {cell.request.seed}", f"Run again: {cell.command}"]
    parts.append("\n".join(closing))
    failure = None
    if known:
        failure = KnownFailure(
            signature=known.symptom, upstream=known.upstream, url=known.url, note=known.note
        )
    result = cell_of(judgement.verdict, parts, record)
    result.update(
        {
            "reproducer": cell.entry.name,
            "backend": cell.backend.name,
            "workers": cell.workers,
            "start_method": cell.start_method,
            "pins": dict(cell.pins),
            "newest": cell.request.newest,
            "python": cell.request.python,
            "dataset": cell.request.dataset,
            "seed": cell.request.seed,
            "expected": expected,
            "as_expected": not surprise,
            "known": failure,
            "findings": storable_findings(found),
            "stale": [entry.place for entry in dict.fromkeys([*stale, *gone])],
            "settings": settings,
            "workarounds": [*cell.backend.workarounds, WAIT_AT_EXIT],
            "command": cell.command,
            "kind": reproducer.kind if reproducer else "",
            "rule": reproducer.rule if reproducer else "",
            "reports": list(reproducer.reports) if reproducer else [],
            "budget_bytes": reproducer.memory if reproducer else 0,
        }
    )
    return result

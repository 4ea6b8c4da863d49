"""Running one cell."""

import sys

from ..declare import DeclarationError, Reproducer
from ..environments import build
from ..environments.cache import BuildError
from ..plan.cell import Cell
from ..supervisor.launch import supervise
from ..supervisor.record import Record, Spec
from ..verdicts import FAILURES
from . import baselines, scenarios, specs
from .judge import Judgement, compare, judge
from .results import CellResult, KnownFailure

NOT_LINUX = "loadercheck needs Linux to watch a process tree; nothing was checked on this system"
WAIT_AT_EXIT = (
    "a cell lets its workers finish starting before it exits, as torch sometimes prints an error "
    "otherwise"
)


def prepare(cell: Cell) -> Spec | Judgement:
    """Build what the cell needs, which may take minutes, or say why it will not run."""
    if cell.settled:
        return Judgement(*cell.settled)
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
    cell, record = scenarios.narrowed(cell, supervise(prepared))
    return result_of(cell, judge(record, cell.entry.reproducer.kills), record)


def _declared(cell: Cell) -> Reproducer | None:
    try:
        return cell.entry.reproducer
    except DeclarationError:
        return None


def result_of(cell: Cell, judgement: Judgement, record: Record) -> CellResult:
    reproducer = _declared(cell)
    # Pins say what was expected of a cell whose environment could not be built.
    expected, known, surprise = compare(cell, judgement, record.versions or dict(cell.pins))
    parts = [judgement.diagnosis]
    if surprise:
        parts.append(f"Unexpected: {surprise}.")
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
            signature=known.signature, upstream=known.upstream, url=known.url, note=known.note
        )
    return CellResult(
        reproducer=cell.entry.name,
        backend=cell.backend.name,
        workers=cell.workers,
        start_method=cell.start_method,
        pins=dict(cell.pins),
        newest=cell.request.newest,
        dataset=cell.request.dataset,
        versions=record.versions,
        seed=cell.request.seed,
        verdict=judgement.verdict,
        expected=expected,
        as_expected=not surprise,
        known=failure,
        settings=settings,
        workarounds=[*cell.backend.workarounds, WAIT_AT_EXIT],
        headline=_storable(judgement.diagnosis.partition("\n")[0], 300),
        detail="\n\n".join(_storable(part, 200_000) for part in parts if part),
        command=cell.command,
        kind=reproducer.kind if reproducer else "",
        rule=reproducer.rule if reproducer else "",
        reports=list(reproducer.reports) if reproducer else [],
        seconds=round(record.seconds, 3),
        peak_bytes=record.peak_bytes,
        budget_bytes=reproducer.memory if reproducer else 0,
        limit_bytes=record.limit_bytes,
        memory=record.memory,
        series=record.series,
        failed_scenarios=[
            {**one, "complaint": _storable(one["complaint"], 20_000)}
            for one in record.scenarios
            if one["verdict"] in FAILURES
        ],
    )


def _storable(text: str, most: int) -> str:
    """An exception's message can be of any length, and hold halves of surrogate pairs."""
    if len(text) > most:
        text = f"{text[: most * 3 // 4]} [...] {text[-most // 4 :]}"
    return text.encode(errors="backslashreplace").decode()

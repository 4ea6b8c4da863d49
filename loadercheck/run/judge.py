"""From a record to a verdict, and from a verdict to whether it was expected. Pure functions."""

import re
import signal
from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from ..plan.backends import is_built_in
from ..plan.cell import Cell
from ..plan.expectations import Known, numbers_of
from ..runtime import evidence
from ..supervisor.record import Record
from ..verdicts import FAILURES, FindingData
from . import findings
from .scenarios import outcome_of


class Judgement(NamedTuple):
    verdict: str
    diagnosis: str
    lacks: tuple[str, ...] = ()  # Features that the backend was asked for in vain.


class Comparison(NamedTuple):
    expected: str
    known: Known | None
    surprise: str  # Empty if the verdict is the expected one.


_NO_WORKERS = "workers"
# What a pass becomes without each kind of evidence. The first that is missing counts.
_WITHOUT = {
    evidence.BATCHES: ("wrong-data", "no batch arrived"),
    evidence.SAMPLES: ("wrong-data", "the loader read no sample"),
    evidence.FAULT: ("wrong-data", "the loader never read the sample that goes wrong"),
    evidence.A_WORKER: ("unsupported", "no sample was read in a worker"),
    evidence.TWO_WORKERS: ("unsupported", "samples were read in fewer than two workers"),
}


def judge(record: Record, kills: bool = False) -> Judgement:
    verdict, reason = _verdict(record, kills or record.kills)
    lacks = list(record.lacks)
    if verdict == "pass":
        verdict, reason = _earned(record)
        lacks += [_NO_WORKERS] * (verdict == "unsupported")
    if verdict in FAILURES and record.full_folder:
        full = f"{record.full_folder} filled up: free some space, or set TMPDIR to another folder"
        verdict, reason = "setup-error", f"{full}\n\n{reason}"
    parts = [reason, *record.notes, record.stacks]
    if verdict not in ("pass", "unsupported") and record.output.strip():
        parts.append(f"Output:\n{record.output.strip()}")
    diagnosis = "\n\n".join(part.strip("\n") for part in parts if part)
    return Judgement(verdict, diagnosis, tuple(dict.fromkeys(lacks)))


def _earned(record: Record) -> tuple[str, str]:
    """Nothing went wrong. That is a pass only if the thing that the rule is about happened."""
    seen = [*record.evidence, *[evidence.A_WORKER, evidence.TWO_WORKERS][: record.readers]]
    for name, (verdict, what) in _WITHOUT.items():
        if name in record.required and name not in seen:
            return verdict, f"{what}, so the rule was not tested"
    if not record.peak_bytes:
        return "setup-error", "/proc shows no memory, so the budget could not be judged"
    return "pass", ""


def _verdict(record: Record, kills: bool) -> tuple[str, str]:
    if record.ending == "lost":
        return "setup-error", f"the supervisor {fate(record.exit_status)} and left no record"
    failed = record.result if record.result and record.result[0] != "pass" else None
    if not record.ready:
        return failed or ("setup-error", f"the cell never became ready: {_end_of_start(record)}")
    if record.ending == "over-budget":
        return "over-budget", over_cap(record)
    if failed:
        return failed[0], failed[1]
    when = "at interpreter exit" if record.result else "before the reproducer had finished"
    if record.exit_status is None:
        return "hang", f"{_stall(record)}, {when}"
    if record.exit_status != 0 or not record.result:
        return "crash", f"the process {fate(record.exit_status)} {when}"
    if record.survivors:
        return "orphan", f"{record.survivors} process(es) outlived their parent's exit"
    # A process that is killed leaves files and complaints behind, through no fault of its own.
    if record.printed_error and not kills:
        last = re.search(r"^[\w.]+(Error|Exception|Interrupt)\b.*", record.printed_error, re.M)
        what = f": {last[0]}" if last else ""
        return "error", f"an error was only printed{what}\n\n{record.printed_error}"
    if record.shm_left and not kills:
        names, size = sorted(record.shm_left), sum(record.shm_left.values())
        left = f"{len(names)} shared-memory file(s) of {size:,} bytes were left"
        return "leak", f"{left}: {', '.join(names[:5])}"
    return "pass", ""


def _end_of_start(record: Record) -> str:
    if record.ending == "over-budget":
        return over_cap(record)
    if record.exit_status is None:
        return f"still starting after {record.seconds:.0f} s"
    return f"the process {fate(record.exit_status)}"


def over_cap(record: Record) -> str:
    used, cap = record.peak_bytes / 2**20, record.limit_bytes / 2**20
    return f"the process tree used {used:,.0f} MiB, over its cap of {cap:,.0f} MiB"


def _stall(record: Record) -> str:
    if record.ending == "idle":
        return f"deadlock: every process was idle for {record.idle_seconds:g} s"
    return f"timeout: still unfinished after {record.seconds_since_ready:.0f} s"


def fate(status: int | None) -> str:
    if status is not None and status < 0:
        names = {int(one): one.name for one in signal.Signals}
        return f"was killed by {names.get(-status, f'signal {-status}')}"
    return f"exited with status {status}"


def findings_of(judgement: Judgement, record: Record) -> list[FindingData]:
    """The cell's own. A cell that shows its scenarios' failures has none."""
    headline = judgement.diagnosis.partition("\n")[0]
    if any(headline.startswith(f"{outcome_of(event).scenario}: ") for event in record.scenarios):
        return []
    # A worker that falls out through the reproducer's frames may have reported one too.
    reported = [event for event in record.findings if headline.startswith(event["text"])][:1]
    own = cast(list[FindingData], reported)
    return findings.of_failure(judgement.verdict, judgement.diagnosis, own)


def compare(
    cell: Cell, judgement: Judgement, versions: Mapping[str, str], found: Sequence[FindingData] = ()
) -> Comparison:
    """The first known failure that covers the cell counts. There is no either-or."""
    known = next((entry for entry in cell.known if entry.holds_for(versions)), None)
    verdict, expected = judgement.verdict, known.verdict if known else "pass"
    must_run = known or cell.proves or not cell.policy.may_be_unsupported
    undeclared = _undeclared(cell, judgement)
    excused = not must_run or cell.policy.unsupported_overrides_known
    if verdict == "unsupported" and excused and not undeclared:
        return Comparison("unsupported", None, "")
    surprise = ""
    if undeclared:
        surprise = f"{cell.backend.name} lacks {undeclared}, and its backend.toml does not say so"
    elif verdict != expected:
        surprise = f"expected {expected}, got {verdict}{_advice(cell, verdict)}"
    elif known and (objection := _objection(cell, known, judgement, found)):
        surprise = f"expected {expected} ({known.symptom}), got another symptom: {objection}"
    elif cell.stale:
        places = "; ".join(f"{entry.place} ({entry.symptom})" for entry in cell.stale)
        surprise = f"no scenario failed as is known in {places}{_advice(cell, 'pass')}"
    elif _contradicts_proof(cell, verdict, versions):
        surprise = f"the proof says that this release {cell.proves}, and the verdict is {verdict}"
    return Comparison(expected, known, surprise)


def fixed_in_working_copy(
    cell: Cell, judgement: Judgement, versions: Mapping[str, str]
) -> list[Known]:
    """Our entries for failures that a maintainer's own copy of the library no longer has.

    They cannot edit those, so their fix must not turn their job red.
    """
    if not cell.request.python or cell.policy.own_interpreter or cell.policy.runs_twin:
        return []
    passed = cell.known if judgement.verdict == "pass" else ()
    entries = dict.fromkeys([*cell.stale, *passed])
    return [entry for entry in entries if entry.holds_for(versions) and is_built_in(entry)]


def _contradicts_proof(cell: Cell, verdict: str, versions: Mapping[str, str]) -> bool:
    """Among many scenarios, a release can fix the proof's own and still fail others as is known."""
    if cell.proves != "passes" or not cell.symptom_matched:
        return bool(cell.proves) and (cell.proves == "passes") != (verdict == "pass")
    entries = [entry for entry in cell.backend.known if entry.reproducer == cell.entry.name]
    return verdict != "pass" and all(entry.holds_for(versions) for entry in entries)


def _objection(cell: Cell, known: Known, judgement: Judgement, found: Sequence[FindingData]) -> str:
    if cell.symptom_matched:
        return ""
    [finding] = found or findings.of_failure(judgement.verdict, judgement.diagnosis)
    return known.objection(finding, judgement.diagnosis, numbers_of(cell.workers))


def _undeclared(cell: Cell, judgement: Judgement) -> str:
    if cell.may_lack is None or judgement.verdict not in ("pass", "unsupported"):
        return ""
    declared = set(cell.may_lack)  # What lacks `rank` lacks `stream+rank` too.
    return ", ".join(one for one in judgement.lacks if not {one, *one.split("+")} & declared)


def _advice(cell: Cell, verdict: str) -> str:
    advice = cell.policy.after_pass if verdict == "pass" else cell.policy.after_failure
    return f". {advice}" if advice and verdict != "setup-error" else ""

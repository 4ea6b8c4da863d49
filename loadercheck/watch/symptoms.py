"""From what was observed of a job to its findings and notes. Pure functions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loadercheck.fixtures import readings

from ..run.judge import fate, over_cap
from ..supervisor.record import Record
from . import advice, leaks
from .findings import Finding, finding
from .observer import Observation
from .trends import SHORTEST_SECONDS, Series


class Symptoms(NamedTuple):
    findings: list[Finding]
    notes: list[str]
    series: list[Series]  # Those that grew.
    stacks: str = ""


def of(seen: Observation) -> Symptoms:
    growing = [series for series in seen.series if leaks.growth(series)]
    findings = [
        *_ending(seen),
        *leaks.findings(growing, "tqdm" in seen.libraries, seen.had_workers),
        *_left_behind(seen),
    ]
    stacks = advice.every_frame(seen.stall.job) if seen.stall else ""
    return Symptoms(findings, list(_notes(seen)), growing, stacks)


def _ending(seen: Observation) -> Iterator[Finding]:
    if seen.failure:
        yield Finding("setup-error", f"the job could not be watched to its end: {seen.failure}")
    if seen.ending == "over-budget":
        record = Record(peak_bytes=seen.peak_bytes, limit_bytes=seen.limit_bytes)
        yield Finding("over-budget", over_cap(record))
    elif seen.stall:
        yield advice.describe(seen.stall)
    elif seen.killed:
        yield Finding("hang", "the command neither ended nor saved after SIGTERM, and was killed")
    elif seen.ending == "ended" and seen.exit_status and not seen.interrupted:
        verdict = "crash" if seen.exit_status < 0 else "error"
        if re.match("(ModuleNotFound|Import|Syntax)Error", seen.uncaught):
            verdict = "setup-error"  # A missing package is never a reproduction.
        parts = [f"the command {fate(seen.exit_status)}", seen.uncaught]
        yield Finding(verdict, ": ".join(filter(None, parts)))


def _ended_by_itself(seen: Observation) -> bool:
    return seen.ending == "ended" and not seen.interrupted


def _left_behind(seen: Observation) -> Iterator[Finding]:
    if not _ended_by_itself(seen):
        return
    if seen.orphans:
        then = "were deadlocked, and have been killed" if seen.orphans_killed else "still run"
        headline = f"{len(seen.orphans)} process(es) outlived the command, and {then}"
        fix = "Unless that is meant, join or terminate each process before the script ends."
        lines = [f"Evidence: process {orphan}" for orphan in seen.orphans[:16]]
        yield finding("orphan", headline, lines, fix, "killed_parent")
    if seen.shm_left:
        names, size = sorted(seen.shm_left), sum(seen.shm_left.values())
        headline = (
            f"{len(names)} shared-memory file(s) of {size:,} bytes were left, and are still there"
        )
        like, fix = leaks.ADVICE[readings.SHARED_FILES]
        yield finding("leak", headline, [f"Evidence: {', '.join(names[:5])}"], fix, like)


def _notes(seen: Observation) -> Iterator[str]:
    yield _how_it_ended(seen)
    if seen.killed:
        yield "It did not end when it was asked to, and had to be killed."
    if seen.quiet_seconds > 2:
        yield f"It had been quiet for {seen.quiet_seconds:.0f} s."
    if not seen.series:
        yield f"Not checked: growth, which takes a process that runs for {SHORTEST_SECONDS} s."
    if seen.attached:
        yield "Not checked: its exit status and what it leaves behind, since we did not start it."
    elif not _ended_by_itself(seen):
        yield "Not checked: what it leaves behind, since it did not end by itself."


def _how_it_ended(seen: Observation) -> str:
    ran = f"{seen.seconds:.0f} s"
    if seen.attached:
        then = "ended" if seen.ending == "ended" else "is left running"
        return f"The job was watched for {ran}, and {then}."
    if seen.ending == "timeout":
        return f"The command was still running at the timeout, and was stopped after {ran}."
    if seen.ending != "ended":
        return f"The command was stopped after {ran}."
    if seen.interrupted:
        return f"The command was interrupted, and {fate(seen.exit_status)} after {ran}."
    return f"The command {fate(seen.exit_status)} after {ran}."

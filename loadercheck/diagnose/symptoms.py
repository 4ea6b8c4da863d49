"""From the record of a watched command to its findings. Pure functions."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from loadercheck.fixtures import readings
from loadercheck.fixtures.growth import steady_growth

from ..report import stacks
from ..run.judge import fate, over_cap
from ..supervisor.record import Record
from ..supervisor.trends import SHORTEST_SECONDS

AFTER_A_FORK = "If a lock or thread pool was in use at the fork, make it in the worker, or spawn."
_POINTS = 24
# Less growth than this, over the last two thirds of a process's life, is no leak.
_LEAST = {
    readings.PROCESSES: 3,
    readings.THREADS: 4,
    readings.DESCRIPTORS: 6,
    readings.SHARED_FILES: 6,
}
_LEAST_BYTES, _LEAST_SHARE = 8 << 20, 0.03
_DROP_ITERATORS = (
    "Drop each iterator that you leave early, and close pools, files and progress bars."
)
# What grows: the reproducer that shows it, and the fix.
_GROWTH = {
    readings.PROCESSES: ("early_break_leaves_workers", _DROP_ITERATORS),
    readings.DESCRIPTORS: (
        "descriptors_left_each_epoch",
        "Close what you open, and copy what you keep of a batch.",
    ),
    readings.THREADS: ("threads_left_each_epoch", _DROP_ITERATORS),
    readings.SHARED_FILES: (
        "shared_memory_left",
        "Unlink each block of shared memory once it is read.",
    ),
    readings.SHARED: (
        "delivered_batches_kept",
        "Copy what you keep of a batch, and drop the batch.",
    ),
    readings.RESIDENT: (
        "worker_memory_grows",
        "Bound what is kept. `loadercheck run --dataset` names the list or cache.",
    ),
}
# What a hang's stacks show, the reproducer that matches, and the fix. The first that fits counts.
_HANGS = (
    (
        r"torch/distributed/|all_reduce|barrier",
        "ranks_take_uneven_steps",
        "Give every rank the same number of steps.",
    ),
    (
        r"\A(?!.* in worker\n).*multiprocessing/pool\.py",
        "early_pool_termination",
        "The pool has no workers left. Keep the loader for as long as you use its iterator.",
    ),
    (
        r"Z \(zombie\)",
        "killed_worker",
        "A worker has died. See whether it ran out of memory, and wait for workers with a timeout.",
    ),
    (
        r"\(child of",
        "lock_held_across_fork",
        AFTER_A_FORK,
    ),
)


class Finding(NamedTuple):
    verdict: str
    text: str


class Symptoms(NamedTuple):
    findings: list[Finding]
    notes: list[str]
    series: list[dict[str, Any]]  # Those that grew.


def of(record: Record) -> Symptoms:
    if record.ending == "lost":
        lost = f"the command could not be watched: {record.output.strip()[-300:]}"
        return Symptoms([Finding("setup-error", lost)], [], [])
    growing = [series for series in record.series if growth(series)]
    findings = [*_ending(record), *_leaks(growing, "uses tqdm" in record.notes), *_left(record)]
    series = [{k: v for k, v in one.items() if k != "seconds"} for one in growing]
    return Symptoms(findings, list(_notes(record)), series)


def _finding(
    verdict: str, what: str, lines: Sequence[str] = (), fix: str = "", like: str = ""
) -> Finding:
    parts = [what, *lines, f"Fix: {fix}" * bool(fix), f"Reproducer: {like}" * bool(like)]
    return Finding(verdict, "\n".join(filter(None, parts)))


def _ending(record: Record) -> Iterator[Finding]:
    if record.ending == "over-budget":
        yield Finding("over-budget", over_cap(record))
    elif record.ending == "idle":
        matching = (
            (like, fix) for sign, like, fix in _HANGS if re.search(sign, record.stacks, re.S)
        )
        like, fix = next(matching, ("", ""))
        what = f"deadlock: no process computed, read or wrote for {record.idle_seconds:.0f} s"
        yield _finding("hang", what, stacks.own_frames_of_processes(record.stacks), fix, like)
    elif record.exit_status and not record.interrupted:
        errors = [
            note.removeprefix("uncaught ") for note in record.notes if note.startswith("uncaught ")
        ]
        error = errors[-1].partition("\n")[0] if errors else ""
        # A missing package is never a reproduction.
        broken = re.match("(ModuleNotFound|Import|Syntax)Error", error)
        verdict = "setup-error" if broken else "crash" if record.exit_status < 0 else "error"
        yield Finding(verdict, f"the command {fate(record.exit_status)}{': ' * bool(error)}{error}")


def _least(signal: str, size: int) -> float:
    return _LEAST.get(signal) or max(_LEAST_BYTES, _LEAST_SHARE * size)


def _working(series: dict[str, Any]) -> tuple[list[int], float]:
    """The readings and seconds between a level start, as in imports, and the winding up."""
    values, signal = series["values"], series["signal"]
    seconds_each = series["seconds"] / len(values)
    last = range(len(values) - max(len(values) // 5, round(1.5 / seconds_each), 1), len(values))
    end = max(last, key=lambda place: (values[place], place)) + 1
    level = values[0] + _least(signal, values[0]) / 4
    start = next((place for place, value in enumerate(values) if value > level), 0)
    start = min(start, end // 2, max(end - round(SHORTEST_SECONDS / seconds_each), 0))
    return values[start:end], (end - start) * seconds_each


def _floors(values: Sequence[int]) -> list[int]:
    starts = [len(values) * point // _POINTS for point in range(_POINTS + 1)]
    return [min(values[a : max(b, a + 1)]) for a, b in pairwise(starts)]


def growth(series: dict[str, Any]) -> float:
    """How much it grew after its first third, or 0 unless that went on to the end."""
    if len(series["values"]) < _POINTS // 3:
        return 0
    values, judged = _floors(_working(series)[0]), _POINTS * 2 // 3
    least = _least(series["signal"], values[-1])
    # A cache that is nearly full still grows, but ever more slowly.
    least = max(least, (values[-1] - values[-judged]) / 2)
    return steady_growth(values, least / judged) * judged


def _leaks(growing: Sequence[dict[str, Any]], has_tqdm: bool) -> Iterator[Finding]:
    """Workers that pile up bring descriptors, threads and memory with them: one finding."""
    signals = [signal for signal in _GROWTH if any(one["signal"] == signal for one in growing)]
    groups = [signals] if readings.PROCESSES in signals else [[signal] for signal in signals]
    for group in groups:
        found = [one for signal in group for one in growing if one["signal"] == signal]
        like, fix = _GROWTH[group[0]]
        if group[0] == readings.RESIDENT and found[0]["process"] == "the main process":
            like = "parent_memory_grows"
        if group[0] == readings.PROCESSES and has_tqdm:
            like, fix = f"tqdm_leak, {like}", f"{fix} tqdm before 4.45 keeps abandoned bars."
        lines = [f"Evidence: {_rise(one)}" for one in found[:4]]
        verb = "keeps growing" if group[0] in readings.IN_BYTES else "pile up"
        yield _finding("leak", f"{group[0]} {verb}", lines, fix, like)


def _rise(series: dict[str, Any]) -> str:
    (values, seconds), in_bytes = _working(series), series["signal"] in readings.IN_BYTES
    rise = values[-1] - values[0]
    amount = f"{rise / 1e6:,.0f} MB" if in_bytes else f"{rise:,}"
    place = f"{series['signal']} in {series['process']}"
    return f"{place} grew by {amount} in {seconds:.0f} s, and did not level off"


def _left(record: Record) -> Iterator[Finding]:
    if record.ending != "ended" or record.interrupted:
        return
    if record.orphans:
        what = f"{len(record.orphans)} process(es) outlived the command, and have now been killed"
        fix = "Join or terminate each process before the script ends."
        lines = [f"Evidence: process {one}" for one in record.orphans[:4]]
        yield _finding("orphan", what, lines, fix, "killed_parent")
    if record.shm_left:
        names, size = sorted(record.shm_left), sum(record.shm_left.values())
        what = (
            f"{len(names)} shared-memory file(s) of {size:,} bytes were left, and are still there"
        )
        like, fix = _GROWTH[readings.SHARED_FILES]
        yield _finding("leak", what, [f"Evidence: {', '.join(names[:5])}"], fix, like)


def _notes(record: Record) -> Iterator[str]:
    ran = f"{record.seconds:.0f} s"
    if record.interrupted:
        yield f"The command was interrupted after {ran}."
    elif record.ending == "stopped":
        quiet = f" It had been quiet for {record.idle_seconds:.0f} s." * (record.idle_seconds > 2)
        yield f"The command was still running at the timeout, and was stopped after {ran}.{quiet}"
    elif record.ending == "ended":
        yield f"The command {fate(record.exit_status)} after {ran}."
    else:
        yield f"The command was stopped after {ran}."
    if not record.series:
        yield f"Not checked: growth, which takes a process that runs for {SHORTEST_SECONDS} s."
    if record.ending != "ended" or record.interrupted:
        yield "Not checked: what it leaves behind, since it did not end by itself."

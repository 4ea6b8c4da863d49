"""A stall in words: where each process stands, and a fix if its cause has been seen."""

import signal
from collections.abc import Sequence

from ..diagnose.text import AFTER_A_FORK
from ..report.stacks import own_frames
from ..run.judge import fate
from . import stalls
from .channels import NETWORK
from .findings import Finding, finding
from .snapshot import Process, Thread
from .stalls import Stall

_WAITING = ("wait", "join", "_wait_for_tstate_lock")


def name_of(process: Process, job: Sequence[Process]) -> str:
    by_pid = {other.pid: other for other in job}
    parent = by_pid.get(process.parent)
    while parent and parent.is_service:
        parent = by_pid.get(parent.parent)
    if process.rank is not None:
        return f"rank {process.rank}"
    if parent is None:
        return "the main process"
    loops = (frame for frame in process.main.stack if frame.function == "_worker_loop")
    number = next((dict(frame.variables).get("worker_id") for frame in loops), None)
    name = "a child" if number is None else f"worker {number}"
    return name if parent.rank is None else f"{name} of rank {parent.rank}"


def _labelled(process: Process, job: Sequence[Process]) -> str:
    return f"{name_of(process, job)} (pid {process.pid})"


def describe(stall: Stall) -> Finding:
    # The process that the others wait for comes first.
    waiters = sorted(stall.waiters, key=lambda process: not _is_a_source(process))
    first = waiters[0]
    if stall.deadlock:
        headline = f"deadlock: no progress for {stall.seconds:.0f} s, and nothing can end the wait"
    else:
        headline = f"stall: no progress for {stall.seconds:.0f} s"
        if first.main.wait.what:
            headline += f", waiting for {first.main.wait.what}"
    evidence, fix, like = _cause(stall, waiters)
    lines = [*_places(waiters, stall.job), *([f"Evidence: {evidence}"] if evidence else [])]
    return finding("hang", headline, lines, fix, like)


def _is_a_source(process: Process) -> bool:
    """Whether its wait is one that no other process of the job can end."""
    return stalls.is_dead(process) or process.main.wait.kind == "outside"


def _places(waiters: Sequence[Process], job: Sequence[Process]) -> list[str]:
    places: dict[tuple[str, ...], list[str]] = {}
    # Launchers and idle workers stand in no code of the user's.
    shown = [process for process in waiters if stalls.has_own_code(process) or process.no_stack]
    for process in shown or waiters:
        lines = _frames(process.main) or [f"  {process.command[:160]}"]
        places.setdefault(tuple(lines), []).append(_labelled(process, job))
    lines = [
        line for place, names in places.items() for line in (f"In {', '.join(names)}:", *place)
    ]
    in_python = (process for process in waiters if "python" in process.command.partition(" ")[0])
    if problem := next((process.no_stack for process in in_python if process.no_stack), ""):
        lines.append(f"No Python stack, since {problem}.")
    return lines


def _frames(thread: Thread) -> list[str]:
    return own_frames([(frame.file, str(frame.line), frame.function) for frame in thread.stack])


def _cause(stall: Stall, waiters: Sequence[Process]) -> tuple[str, str, str]:
    """The evidence, the fix, and the reproducer that shows this cause on its own."""
    first, job = waiters[0], stall.job
    name, wait = name_of(first, job), first.main.wait
    if stalls.is_dead(first) and first.forked and _takes_a_lock(first.main):
        evidence = f"{name} was forked, and needs a lock that none of its threads can release"
        return evidence, AFTER_A_FORK, "lock_held_across_fork"
    if wait.what.startswith(NETWORK) and not wait.timed and not stalls.in_a_collective(first):
        return f"{name} reads from the network with no timeout", "Pass timeout= and retry.", ""
    if _is_a_source(first) and not stalls.in_a_pool(first):
        return "", "", ""
    if child := stall.failed_child:
        killed = child.exit_status == -signal.SIGKILL
        look = "See whether it ran out of memory" if killed else "Find its error in the output"
        fix = f"{look}, and wait for workers with a timeout."
        return f"process {child.pid} {fate(child.exit_status)}", fix, "killed_worker"
    for process in filter(stalls.in_a_pool, waiters):
        has_threads = any(stalls.calls(thread, "worker") for thread in process.others)
        if not has_threads and not stalls.below(process, job):
            fix = "Keep the loader for as long as you use its iterator."
            return "the pool has no workers left", fix, "early_pool_termination"
    ranks = [process for process in waiters if process.rank is not None]
    done = [rank for rank in ranks if stalls.calls(rank.main, "barrier")]
    if all(map(stalls.in_a_collective, ranks)) and 0 < len(done) < len(ranks):
        stepping = next(rank for rank in ranks if rank not in done)
        evidence = f"rank {done[0].rank} is at a barrier, and rank {stepping.rank} is in a step"
        return evidence, "Give every rank the same number of steps.", "ranks_take_uneven_steps"
    return "", "", ""


def _takes_a_lock(thread: Thread) -> bool:
    """An event or a queue is waited for in the same way, and says nothing about the fork."""
    if not thread.stack:
        return False
    innermost = thread.stack[0]
    return not (innermost.file.endswith("/threading.py") and innermost.function in _WAITING)


def every_frame(job: Sequence[Process]) -> str:
    parts = []
    for process in job:
        lines = [f"Process {process.pid} ({name_of(process, job)}): {process.command[:200]}"]
        for thread in process.threads:
            if thread.stack:
                lines.append("Thread (most recent call first):")
                lines += [
                    f'  File "{file}", line {n} in {name}' for file, n, name, _ in thread.stack
                ]
        parts.append("\n".join(lines))
    return "\n\n".join(parts)

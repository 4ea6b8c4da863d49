"""One close look at a job that may have stalled: each thread's wait and stack."""

import signal
from contextlib import suppress
from dataclasses import dataclass

import psutil

from ..runtime import procfs
from . import stacks, waits
from .activity import Activity
from .channels import Channels
from .job import Job
from .stacks import Stack
from .waits import Wait


@dataclass(frozen=True)
class Thread:
    wait: Wait
    stack: Stack = ()
    name: str = ""


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    main: Thread
    others: tuple[Thread, ...] = ()
    # In seconds, as `Activity` explains them.
    waiting: float = 0
    unhelped: float = 0
    unwoken: float = 0
    rank: int | None = None  # A rank's workers have none.
    world_size: int = 0
    handles: frozenset[int] = frozenset()  # The signals for which it has a handler.
    forked: bool = False
    is_service: bool = False  # Python's resource tracker or fork server.
    exit_status: int | None = None  # Of one that has died and not been reaped.
    command: str = ""
    no_stack: str = ""  # Why.

    @property
    def threads(self) -> tuple[Thread, ...]:
        return (self.main, *self.others)

    @property
    def stalled(self) -> float:
        return min(self.waiting, self.unhelped)


def handlers_of(pid: int) -> frozenset[int]:
    mask = int(procfs.status(pid).get("SigCgt", "0"), 16)
    return frozenset(number for number in signal.valid_signals() if mask >> (number - 1) & 1)


def is_forked(pid: int, parent: int) -> bool:
    """A copy of the job's own process. A fork server's copies hold none of the job's state."""
    return procfs.command(pid) == procfs.command(parent) and not procfs.is_service(parent)


def _variables(pid: int) -> dict[str, str]:
    with suppress(psutil.Error):
        return psutil.Process(pid).environ()
    return {}


def rank_of(pid: int, parent: int, is_root: bool) -> int | None:
    """What its launcher set. Its workers inherit the variable, and are no ranks."""
    rank, parents = (
        variables.get("RANK", variables.get("LOCAL_RANK", ""))
        for variables in (_variables(pid), {} if is_root else _variables(parent))
    )
    return int(rank) if rank.isdecimal() and rank != parents else None


def take(job: Job, activities: dict[int, Activity]) -> list[Process]:
    channels = Channels(job)
    return [_process(job, activities[pid], channels) for pid in job.pids]


def _process(job: Job, activity: Activity, channels: Channels) -> Process:
    pid, is_service = activity.pid, procfs.is_service(activity.pid)
    found = stacks.of(pid) if activity.exit_status is None and not is_service else stacks.Stacks({})
    activity.stands_at(found.threads.get(str(pid), ()))
    threads = {
        thread: Thread(
            waits.of(pid, thread, channels),
            found.threads.get(thread, ()),
            procfs.read(pid, f"task/{thread}/comm").strip(),
        )
        for thread in {str(pid), *procfs.threads(pid)}
    }
    world_size = _variables(pid).get("WORLD_SIZE", "")
    return Process(
        pid=pid,
        parent=activity.parent,
        main=threads.pop(str(pid)),
        others=tuple(threads[thread] for thread in sorted(threads)),
        waiting=activity.waiting,
        unhelped=activity.unhelped,
        unwoken=activity.unwoken,
        rank=rank_of(pid, activity.parent, pid == job.root),
        world_size=int(world_size) if world_size.isdecimal() else 0,
        handles=handlers_of(pid),
        forked=is_forked(pid, activity.parent),
        is_service=is_service,
        exit_status=activity.exit_status,
        command=procfs.command(pid),
        no_stack=found.problem,
    )

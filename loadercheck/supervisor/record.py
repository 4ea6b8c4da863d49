"""What a supervisor is told, and what it reports. Both travel as JSON."""

from dataclasses import dataclass, field
from typing import Any, Literal

# However often a cell asks for more time, it ends this many seconds after its own deadlines.
MOST_EXTRA_SECONDS = 900

Ending = Literal["ended", "failed", "idle", "timeout", "over-budget", "template", "lost"]


@dataclass(frozen=True)
class Spec:
    python: str
    variables: dict[str, str]
    settings: dict[str, Any]
    cwd: str | None  # None gives the cell an empty working and home folder.
    isolate_shm: bool
    startup_seconds: float
    startup_bytes: int
    timeout: float
    idle_seconds: float
    # The cap is baseline + budget + ready_copies * the child's size when it became ready.
    # It rises for a training script and for extra workers, when the reproducer announces them.
    baseline: int
    budget: int
    ready_copies: int
    # Ends a tree that has been busy for this long with no progress and no growth in memory.
    spin_seconds: float | None = None
    # How much longer, for each worker, a tree may idle while a thread is in a bounded wait. torch
    # gives each worker this long to end.
    join_seconds: float = 5
    # Then the child is asked to shut down before it is killed, and its files are left alone.
    builds_users_objects: bool = False


@dataclass
class Record:
    ending: Ending = "lost"
    ready: bool = False
    warm: bool = False  # It was forked from a template.
    python: str = ""
    exit_status: int | None = None  # None if the supervisor had to kill the child.
    result: tuple[str, str] | None = None  # A verdict and its diagnosis.
    versions: dict[str, str] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)  # Names from runtime/evidence.py.
    evidence: list[str] = field(default_factory=list)
    readers: int = 0  # Threads that read samples, other than the one that takes the batches.
    lacks: list[str] = field(default_factory=list)
    kills: bool = False  # Printed errors and leftover shared memory are excused.
    full_folder: str = ""  # The cell's temporary folder, if its disk filled up.
    notes: list[str] = field(default_factory=list)
    series: list[dict[str, Any]] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)  # What a failure says in numbers.
    scenarios: list[dict[str, Any]] = field(default_factory=list)  # Each with its verdict.
    output: str = ""
    printed_error: str = ""
    stacks: str = ""
    survivors: int = 0
    shm_left: dict[str, int] = field(default_factory=dict)
    seconds: float = 0
    seconds_since_ready: float = 0
    idle_seconds: float = 0
    # Seconds to `start`, for the reproducer's `work` and to `exit`, then `cell_cpu` and
    # `supervisor_cpu`.
    phases: dict[str, float] = field(default_factory=dict)
    limit_bytes: int = 0
    peak_bytes: int = 0
    memory: list[tuple[float, int]] = field(default_factory=list)

"""How a cell is run and judged, which depends on what is under test. Decided once, here."""

from dataclasses import dataclass, replace

from . import machine
from .backends import BackendInfo


@dataclass(frozen=True)
class Policy:
    own_interpreter: bool = False  # With the user's folder and variables, too.
    runs_twin: bool = False
    startup_seconds: int = 180
    startup_bytes: int = 4 << 30
    idle_seconds: int = 3
    # With no baseline: how many times the ready child's size each may be.
    copies_a_process: int = 1
    private_shm: bool = True
    join_seconds: int = 5
    measures_baseline: bool = True
    may_be_unsupported: bool = True
    declares_features: bool = True
    unsupported_overrides_known: bool = False
    # What to tell whoever meets a verdict that was not expected.
    after_pass: str = "If it has been fixed, narrow or remove the [[known]] entry"
    after_failure: str = ""
    # Shown in place of the rule, when an error ends a check that is about something else.
    unrelated_error: str = ""


_TWIN_ADVICE = "A twin must fail as it declares: add the fault to it, or a check that sees it"
_REFERENCE_ADVICE = "The reference must pass: add the fix to it, or correct the reproducer"
_BY_ROLE = {
    "library": Policy(),
    "own": Policy(own_interpreter=True, declares_features=False),
    "reference": Policy(may_be_unsupported=False, after_failure=_REFERENCE_ADVICE),
    "twins": Policy(
        runs_twin=True,
        may_be_unsupported=False,
        after_pass=_TWIN_ADVICE,
        after_failure=_TWIN_ADVICE,
    ),
}


def decide(backend: BackendInfo, judges_dataset: bool) -> Policy:
    if not judges_dataset:
        return _BY_ROLE[backend.role]
    return replace(
        _BY_ROLE["own"],
        startup_seconds=600,
        startup_bytes=machine.total_memory() * 3 // 4,
        idle_seconds=15,  # One sample may be a slow download.
        copies_a_process=2,  # A worker's copy of the dataset, and its pickle on the way there.
        private_shm=False,  # The dataset may live in /dev/shm.
        join_seconds=0,
        measures_baseline=False,  # It would take as long as the checks.
        unsupported_overrides_known=True,  # A check for streams says nothing of an indexed dataset.
        after_pass="",
        unrelated_error="Reading failed before this check could judge. Fix the others first.",
    )

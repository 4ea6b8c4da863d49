"""What a check states about itself. The loop in `examination.py` needs nothing else."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable, NamedTuple

from ..backend import Backend
from ..declare import Reproducer, reproducer

NOT_FOR_THIS_JOB = "the check is for another kind of dataset"


class Split(NamedTuple):
    """One dataset or loader of a job, as the host knows it."""

    name: str
    refusal: str
    summary: str
    workers: int | None  # Those of its own loader, if it is one.
    start_method: str
    indexed: bool
    stateless: str  # Why it has no state to resume from. Empty if it has one.


@dataclass(frozen=True)
class Check(Reproducer):
    topic: str
    turn: int
    like: str
    applies: Callable[[Split], bool]
    unless: Callable[[Split], str]
    builds_anew: bool
    ranks: bool
    one_reader: bool
    hides: Callable[[Check], bool]
    as_obstacle: str


def dataset_check(
    *,
    topic: str,
    turn: int,
    like: str = "",
    applies: Callable[[Split], bool] = lambda split: True,
    unless: Callable[[Split], str] = lambda split: "",
    builds_anew: bool = False,
    ranks: bool = False,
    one_reader: bool = False,
    hides: Callable[[Check], bool] = lambda later: False,
    as_obstacle: str = "",
    **declared: Any,
) -> Callable[[Callable[[Backend], None]], Check]:
    """Declare a function, named like its file, as a check. Other arguments are `@reproducer`'s.

    topic: its name in the list of what was not checked.
    turn: lower ones run first. A cause comes before its symptoms. Checks that read in the job's own
        process come last, since that opens what the dataset opens lazily.
    like: the reproducers that show its fault on its own.
    applies: False for a kind of job that it has nothing to ask of. It is then not mentioned.
    unless: a reason not to run it, which the diagnosis gives.
    builds_anew: it builds the job itself, in new processes.
    ranks: it compares ranks, so it runs only with --ranks, and builds anew.
    one_reader: only one worker reads at a time.
    hides: the later checks that could only show symptoms of its finding, which `as_obstacle` names.
    """
    plain = reproducer(**{"timeout": 120, "memory": "4 GiB", **declared})
    return lambda function: Check(
        **vars(plain(function)),
        topic=topic,
        turn=turn,
        like=like,
        applies=applies,
        unless=unless,
        builds_anew=builds_anew or ranks,
        ranks=ranks,
        one_reader=one_reader,
        hides=hides,
        as_obstacle=as_obstacle,
    )

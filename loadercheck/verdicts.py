"""How a cell can end, and the exceptions with which a reproducer says so."""

from __future__ import annotations

from typing import Sequence

FAILURES = ("wrong-data", "error", "hang", "crash", "leak", "orphan", "over-budget")
VERDICTS = ("pass", *FAILURES, "unsupported", "setup-error")


class Finding(Exception):
    """Ends a cell with a verdict. The message becomes the diagnosis."""

    verdict: str


class WrongData(Finding):
    """Samples were lost, duplicated, reordered or corrupt."""

    verdict = "wrong-data"


class WrongError(Finding):
    """An error did not reach the caller, or reached it with something missing."""

    verdict = "error"


class Leak(Finding):
    """Something grows, or stays, that should have been given back."""

    verdict = "leak"


class Orphan(Finding):
    """A process outlived what it worked for."""

    verdict = "orphan"


class Hang(Finding):
    """Processes below the reproducer stalled, and the supervisor ended them."""

    verdict = "hang"


class Crash(Finding):
    """A process below the reproducer ended before it had finished."""

    verdict = "crash"


class Unsupported(Finding):
    """The backend lacks a part or an argument that the reproducer needs.

    lacks: the features that are missing, as a built-in backend declares them.
    """

    verdict = "unsupported"

    def __init__(self, *args: object, lacks: str | Sequence[str] = ()) -> None:
        super().__init__(*args)
        self.lacks = (lacks,) if isinstance(lacks, str) else tuple(lacks)


class SetupError(Finding):
    """The cell could not be run or judged, through no fault of the loader."""

    verdict = "setup-error"

"""How a cell can end, and the exceptions with which a reproducer says so."""

from __future__ import annotations

import json
from typing import Any, Mapping, Sequence, TypedDict

FAILURES = ("wrong-data", "error", "hang", "crash", "leak", "orphan", "over-budget")
VERDICTS = ("pass", *FAILURES, "unsupported", "setup-error")


class _Found(TypedDict):
    verdict: str
    kind: str
    text: str
    facts: dict[str, Any]
    amounts: dict[str, float]


class FindingData(_Found, total=False):
    """A finding as it is sent, stored and compared with known failures."""

    cause: str  # The known failure that explains it.


class Finding(Exception):
    """Ends a cell with a verdict. The message becomes the diagnosis.

    kind: what went wrong, in a word. Without one, a known failure can match only the message.
    amounts: how much went wrong. A known failure has to bound each that is not 0.
    facts: words and numbers that a known failure may ask about, or use in a bound.

        raise WrongData("lost 3 of 43", kind="samples", amounts={"lost": 3}, wanted=43)
    """

    verdict: str
    kind = ""

    def __init__(
        self,
        *args: object,
        kind: str = "",
        amounts: Mapping[str, float] | None = None,
        **facts: Any,
    ) -> None:
        super().__init__(*args)
        self.kind, self.facts = kind, facts
        self.amounts = {name: amount for name, amount in (amounts or {}).items() if amount}

    def data(self) -> FindingData:
        found = FindingData(
            verdict=self.verdict,
            kind=self.kind,
            text=str(self).partition("\n")[0][:400],
            facts=self.facts,
            amounts=self.amounts,
        )
        plain: FindingData = json.loads(json.dumps(found, default=_plain))
        return plain


def _plain(value: Any) -> Any:
    """A rule's numbers are often NumPy's."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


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

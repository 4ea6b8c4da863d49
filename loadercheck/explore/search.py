"""Looks for a scenario that breaks one rule in a new way, and shrinks it."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity

from loadercheck.fixtures.scenarios import Scenario
from loadercheck.fixtures.scenarios.session import Outcome

from ..plan.cell import Cell
from ..run.scenarios import explains
from ..run.signatures import signature
from ..verdicts import FAILURES
from .strategies import scenarios

# Counts, and not seconds, so that a seed gives the same search on any machine.
_A_TURN = {"leaves_nothing": 2, "closes": 2}
_MOST_SLOW_FAILURES = 6  # Each hang takes seconds to call.


class _Enough(BaseException):
    """Stops Hypothesis, which would take an Exception for one more failure."""


class _Found(Exception):
    pass


class Search:
    def __init__(
        self, cell: Cell, versions: Mapping[str, str], attempt: Callable[[str, Scenario], Outcome]
    ) -> None:
        self.cell, self.rule = cell, cell.entry.name.removeprefix("scenario_")
        # An error or a hang that is known under one rule is the same under any other.
        stops = (
            known
            for known in cell.backend.known
            if known.reproducer.startswith("scenario_")
            and known.verdict in ("error", "hang")
            and known.covers(cell.backend.name, cell.workers, cell.start_method)
        )
        self.known = [known for known in (*cell.known, *stops) if known.holds_for(versions)]
        self.attempt = attempt
        self.outcomes: dict[Scenario, Outcome] = {}
        self.findings: dict[tuple[str, str], Outcome] = {}

    @property
    def judged(self) -> set[Outcome]:
        return {one for one in self.outcomes.values() if one.verdict != "unsupported"}

    def turn(self, seed: int, deadline: float) -> Outcome | None:
        """A few scenarios, and the smallest form of a new failure if there is one among them."""
        failures: list[Outcome] = []

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=_A_TURN.get(self.rule, 10),
            phases=[Phase.generate, Phase.shrink],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @hypothesis.given(scenarios(self.rule))
        def holds(scenario: Scenario) -> None:
            slow = sum(one.verdict in ("hang", "leak") for one in set(failures))
            if time.monotonic() > deadline or slow >= _MOST_SLOW_FAILURES:
                raise _Enough
            if scenario not in self.outcomes:
                self.outcomes[scenario] = self.attempt(self.rule, scenario)
            outcome = self.outcomes[scenario]
            if self._is_new(outcome) and _kind(outcome) == _kind([*failures, outcome][0]):
                failures.append(outcome)
                raise _Found

        with suppress(_Enough, _Found):
            holds()
        if not failures:
            return None
        self.findings[_kind(failures[-1])] = failures[-1]
        return failures[-1]

    def _is_new(self, outcome: Outcome) -> bool:
        if outcome.verdict not in FAILURES or _kind(outcome) in self.findings:
            return False
        return not any(explains(known, outcome) for known in self.known)


def _kind(outcome: Outcome) -> tuple[str, str]:
    return outcome.verdict, signature(outcome.verdict, outcome.complaint)

"""Looks for a scenario that breaks one rule in a new way, and shrinks it."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity

from loadercheck.fixtures.scenarios import Scenario
from loadercheck.fixtures.scenarios.session import Outcome

from ..plan.cell import Cell
from ..run.scenarios import STOPS, unexplained
from ..run.signatures import Identity, identity
from .strategies import scenarios

# Counts, and not seconds, so that a seed gives the same search on any machine.
_A_TURN = {"workers_read": 4, "leaves_nothing": 2, "closes": 2}
_MOST_SLOW_FAILURES = 6  # Each hang takes seconds to call.


class _Enough(BaseException):
    """Stops Hypothesis, which would take an Exception for one more failure."""


class _Found(Exception):
    pass


class Search:
    def __init__(
        self,
        cell: Cell,
        versions: Mapping[str, str],
        attempt: Callable[[str, Scenario], Outcome],
        variants: Sequence[str] = (),
    ) -> None:
        self.cell, self.rule = cell, cell.entry.name.removeprefix("scenario_")
        # An error, a hang or a crash that is known under one rule is the same under any other.
        stops = (
            known
            for known in cell.backend.known
            if known.reproducer.startswith("scenario_")
            and known.verdict in STOPS
            and known.covers(cell.backend.name, cell.workers, cell.start_method)
        )
        self.known = [known for known in (*cell.known, *stops) if known.holds_for(versions)]
        self.attempt, self.variants = attempt, variants
        self.outcomes: dict[Scenario, Outcome] = {}
        self.findings: dict[Identity, Outcome] = {}

    @property
    def judged(self) -> list[Outcome]:
        """Scenarios that came to the same once a lacking setting was left out count once."""
        played = {outcome.scenario: outcome for outcome in self.outcomes.values()}
        return [outcome for outcome in played.values() if outcome.verdict != "unsupported"]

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
        @hypothesis.given(scenarios(self.rule, self.variants))
        def holds(scenario: Scenario) -> None:
            slow = {failed.scenario for failed in failures if failed.verdict in ("hang", "leak")}
            if time.monotonic() > deadline or len(slow) >= _MOST_SLOW_FAILURES:
                raise _Enough
            if scenario not in self.outcomes:
                self.outcomes[scenario] = self.attempt(self.rule, scenario)
            new = self._new_in(self.outcomes[scenario])
            if new and _kind(new) == _kind([*failures, new][0]):
                failures.append(new)
                raise _Found

        with suppress(_Enough, _Found):
            holds()
        if not failures:
            return None
        self.findings[_kind(failures[-1])] = failures[-1]
        return failures[-1]

    def _new_in(self, outcome: Outcome) -> Outcome | None:
        new = unexplained(self.known, outcome, self.cell.workers)
        return new if new and _kind(new) not in self.findings else None


def _kind(outcome: Outcome) -> Identity:
    return identity(outcome.findings[0])

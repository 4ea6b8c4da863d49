"""A supervised child that tries scenarios."""

import time
from collections import Counter
from dataclasses import asdict

from loadercheck.fixtures.scenarios import Scenario
from loadercheck.fixtures.scenarios.session import Outcome

from ..run.judge import judge
from ..run.remote import Remote
from ..run.scenarios import outcome_of
from ..supervisor.record import MOST_EXTRA_SECONDS, Record, Spec
from ..verdicts import SetupError


class RemoteSession(Remote):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, "loadercheck.child.serve:serve")
        self.left_out: Counter[str] = Counter()
        self.variants: list[str] = []  # The backend's, once it has answered.

    def attempt(self, rule: str, scenario: Scenario) -> Outcome:
        # A supervisor ends any cell in the end, and that must not fall on a scenario.
        if time.monotonic() - self.started > MOST_EXTRA_SECONDS / 2:
            self.stop()
        answer = self.ask({"rule": rule, "scenario": asdict(scenario)})
        if isinstance(answer, Record):
            verdict, diagnosis, _ = judge(answer, kills=True)
            if verdict in ("setup-error", "pass", "unsupported"):
                raise SetupError(diagnosis)
            return outcome_of(Outcome(scenario, verdict, diagnosis).to_json())
        self.variants = answer["variants"]
        self.left_out.update(answer["left_out"])
        return outcome_of(answer)

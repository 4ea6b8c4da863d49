"""A supervised child that tries scenarios. One that ends is replaced."""

import tempfile
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

from loadercheck.fixtures.scenarios import Scenario
from loadercheck.fixtures.scenarios.session import Outcome

from ..run.judge import judge
from ..run.scenarios import outcome_of
from ..runtime import cell
from ..supervisor.launch import supervise
from ..supervisor.record import MOST_EXTRA_SECONDS, Record, Spec
from ..verdicts import SetupError


class Remote:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.left_out: Counter[str] = Counter()
        self._running: Future[Record] | None = None

    def attempt(self, rule: str, scenario: Scenario) -> Outcome:
        # A supervisor ends any cell in the end, and that must not fall on a scenario.
        if self._running and time.monotonic() - self._started > MOST_EXTRA_SECONDS / 2:
            self.stop()
        running = self._running or self._start()
        self._ask({"rule": rule, "scenario": asdict(scenario)})
        answer = Path(self._mailbox.name, "answer")
        while not (answers := cell.read_lines(str(answer))):
            if running.done():
                verdict, diagnosis, _ = judge(self.stop(), kills=True)
                if verdict in ("setup-error", "pass", "unsupported"):
                    raise SetupError(diagnosis)
                return Outcome(scenario, verdict, diagnosis)
            time.sleep(0.001)
        answer.unlink()
        self.left_out.update(answers[0]["left_out"])
        return outcome_of(answers[0])

    def stop(self) -> Record:
        running, self._running = self._running, None
        if running is None:
            return Record()
        with self._mailbox, self._thread:
            self._ask(None)
            return running.result()

    def _start(self) -> Future[Record]:
        self._mailbox, self._thread = tempfile.TemporaryDirectory(), ThreadPoolExecutor(1)
        own = {"function": "loadercheck.child.serve:serve", "mailbox": self._mailbox.name}
        spec = replace(self.spec, settings=self.spec.settings | own | {"evidence": []})
        self._running, self._started = self._thread.submit(supervise, spec), time.monotonic()
        return self._running

    def _ask(self, question: object) -> None:
        cell.append_line(str(Path(self._mailbox.name, "question")), question)

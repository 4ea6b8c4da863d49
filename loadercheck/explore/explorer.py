"""Takes the rules in turn, on one backend at one worker count, and makes cells of what it finds."""

import itertools
import time
from collections.abc import Callable
from dataclasses import replace

from loadercheck.fixtures.scenarios import Scenario
from loadercheck.fixtures.scenarios.session import Outcome

from ..plan.cell import Cell
from ..run import execute, scenarios
from ..run.judge import Judgement
from ..run.results import CellResult
from ..supervisor.record import Record, Spec
from ..verdicts import FAILURES, SetupError
from .remote import RemoteSession
from .search import Search


class Explorer:
    def __init__(self, cells: list[Cell], report: Callable[[str, Outcome], None]) -> None:
        """cells: one for each rule. report: called with each finding, once it has been shrunk."""
        self.cells, self.report = cells, report
        self.searches: list[Search] = []
        self.tried, self.seconds = 0, 0.0
        self.stopped: Judgement | None = None
        self.record, self.left_out = Record(), dict[str, int]()

    def run(self, seconds: float, progress: Callable[[], None]) -> None:
        spec = execute.prepare(max(self.cells, key=lambda cell: cell.entry.reproducer.timeout))
        if not isinstance(spec, Spec):
            self.stopped = spec
            return
        remote, started = RemoteSession(spec), time.monotonic()

        def attempt(rule: str, scenario: Scenario) -> Outcome:
            outcome = remote.attempt(rule, scenario)
            self.tried, self.seconds = self.tried + 1, time.monotonic() - started
            progress()
            return outcome

        try:
            # Known failures turn on versions, which only a cell that has ended reports.
            remote.attempt("each_once", Scenario())
            self.record = Record(versions=remote.stop().versions)
            versions, asked = self.record.versions, self.cells[0].request.variants
            variants = [name for name in remote.variants if name in asked or not asked]
            self.searches = [Search(cell, versions, attempt, variants) for cell in self.cells]
            started = time.monotonic()
            for turn, search in enumerate(itertools.cycle(self.searches)):
                if time.monotonic() > started + seconds:
                    break
                seed = self.cells[0].request.seed << 32 | turn
                if finding := search.turn(seed, started + seconds):
                    self.report(search.rule, finding)
        except SetupError as error:
            self.stopped = Judgement("setup-error", str(error))
        finally:
            remote.stop()
            self.left_out = remote.left_out

    def results(self) -> list[CellResult]:
        """A cell for each finding, and one for each rule that has none."""
        if self.stopped:
            return [self._result(self.cells[0], self.stopped), *self._findings()]
        quiet = [search for search in self.searches if not search.findings]
        return [*self._findings(), *(self._result(one.cell, _summary(one)) for one in quiet)]

    def _findings(self) -> list[CellResult]:
        return [
            self._result(search.cell, Judgement(one.verdict, scenarios.describe(one)), one)
            for search in self.searches
            for one in search.findings.values()
        ]

    def _result(self, cell: Cell, judgement: Judgement, *failed: Outcome) -> CellResult:
        events = [outcome.to_json() for outcome in failed]
        policy = replace(cell.policy, may_be_unsupported=True)
        record = replace(self.record, scenarios=events, seconds=self.seconds / len(self.cells))
        result = execute.result_of(replace(cell, known=(), policy=policy), judgement, record)
        result["reproducer"] = result["reproducer"].removeprefix("scenario_")
        return result


def _summary(search: Search) -> Judgement:
    known = sum(one.verdict in FAILURES for one in search.judged)
    passed = len(search.judged) - known
    if not passed:
        return Judgement("unsupported", f"no scenario was judged, beside {known} known failures")
    return Judgement("pass", f"{passed} scenarios passed, and {known} failed as is known")

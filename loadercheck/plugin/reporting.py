"""The controller's side: gather the results, write them, and end with the table."""

from collections.abc import Iterable
from datetime import UTC, datetime

import pytest

from ..plan import options
from ..report import outputs, terminal
from ..report.text import printable
from ..run import execute, preflight
from ..run.judge import Judgement
from ..run.results import FORMAT, CellResult, Results, run_since
from ..usage import UsageError
from .collection import Corpus


class Reporter:
    def __init__(self, config: pytest.Config, corpus: Corpus) -> None:
        self.config, self.corpus = config, corpus
        self.files: outputs.Files = []
        self.collected: list[str] = []
        self.finished: dict[str, CellResult] = {}
        self.problems: list[str] = []
        self.started = datetime.now(UTC)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if self.corpus.asked and not self.config.option.collectonly:
            cells = list(self.corpus.cells.values())
            try:
                self.files = outputs.asked_for(self.config.option, options.WRITING)
                preflight.check(self.corpus.request, cells)
            except UsageError as error:
                raise pytest.UsageError(printable(str(error))) from None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._note_collected(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._note_collected(ids)

    def _note_collected(self, ids: Iterable[str]) -> None:
        self.collected = self.collected or [
            one for one in ids if one.startswith("reproducers/") and one in self.corpus.cells
        ]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if result := vars(report).pop("loadercheck", None):
            self.finished[report.nodeid] = result
        elif report.failed and report.nodeid in self.collected:
            # An xdist worker died, or the backstop fired. That says nothing of the loader.
            lost = Judgement("setup-error", f"the harness lost this cell\n\n{report.longrepr}")
            cell = self.corpus.cells[report.nodeid]
            self.finished.setdefault(report.nodeid, execute.execute(cell, lost))

    @property
    def cells(self) -> list[CellResult]:
        """In the order of the plan, whatever order they ran in."""
        planned = self.corpus.cells if self.collected else {}
        finished = [name for name in planned if name in self.finished]
        finished.sort(key=lambda name: (not planned[name].entry.in_corpus, planned[name].file))
        return [self.finished[name] for name in finished]

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self.config.option.collectonly or exitstatus == pytest.ExitCode.USAGE_ERROR:
            return
        missing = [one for one in self.collected if one not in self.finished]
        any_ran = any(cell["verdict"] != "unsupported" for cell in self.cells)
        if missing:
            self.problems.append(f"{len(missing)} of {len(self.collected)} cells did not finish")
        elif (self.collected or self.corpus.asked) and not any_ran:
            reasons = {cell["headline"] for cell in self.cells} or {"none was collected"}
            self.problems.append(f"no cell ran: {'; '.join(sorted(reasons)[:3])}")
        interrupted = exitstatus == pytest.ExitCode.INTERRUPTED
        run = run_since(self.started, self.corpus.request.seed, interrupted, missing)
        for flag, path in self.files:
            try:
                outputs.write(flag, path, Results(format=FORMAT, run=run, cells=self.cells))
            except OSError as error:
                self.problems.append(f"cannot write {path}: {error.strerror}")
        if self.problems and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        request, cells = self.corpus.request, self.cells
        # Whoever names a reproducer wants to see it fail, expected or not.
        explain = bool(request.names or request.dataset) or self.config.option.verbose > 0
        for cell in cells:
            if explain and (text := terminal.more_to_say(cell)):
                terminalreporter.write_sep("_", terminal.title(cell))
                terminalreporter.write_line(printable(text))
        if cells:
            terminalreporter.write_sep("=", "loadercheck")
            table = terminal.releases(cells) if request.prove else terminal.matrix(cells)
            parts = [table, terminal.working_copy(cells), terminal.unexpected(cells)]
            parts.append(terminal.tally(cells))
            terminalreporter.write_line("\n\n".join(filter(None, parts)))
        for problem in self.problems:
            terminalreporter.write_line(printable(problem), red=True)

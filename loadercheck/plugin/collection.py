"""Cells as pytest items."""

from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from ..plan import catalogue, matrix, options
from ..plan.cell import Cell
from ..plan.order import turns
from ..report.text import printable
from ..run import execute
from ..run.results import CellResult
from ..supervisor.record import MOST_EXTRA_SECONDS
from ..usage import UsageError


class CellItem(pytest.Item):
    result: CellResult | None = None

    def __init__(self, *, cell: Cell, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cell = cell
        self.add_marker("loadercheck")
        if not cell.precomputed_verdict and self.config.pluginmanager.hasplugin("timeout"):
            # Only a backstop. The supervisor's deadlines come first, and builds are not counted.
            own = cell.policy.startup_seconds + cell.entry.reproducer.timeout
            # Each scenario that ends moves the supervisor's last deadline on.
            extra = MOST_EXTRA_SECONDS * (24 if cell.entry.name.startswith("scenario_") else 2)
            self.add_marker(pytest.mark.timeout(own + extra, func_only=True))

    def setup(self) -> None:
        self.prepared = execute.prepare(self.cell)

    def runtest(self) -> None:
        self.result = result = execute.execute(self.cell, self.prepared)
        del self.prepared
        if not result["as_expected"]:
            pytest.fail(printable(f"{result['verdict']}: {result['detail']}"), pytrace=False)
        if result["verdict"] == "unsupported":
            pytest.skip(printable(f"unsupported: {result['headline']}"))
        if result["verdict"] != "pass":
            pytest.xfail(printable(f"{result['verdict']}: {result['headline']}"))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        # For an xfail pytest would parse the source of each frame, which costs more than a cell.
        if isinstance(excinfo.value, pytest.xfail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.cell.entry.name} on {self.cell.label}"


class ReproducerFile(pytest.File):
    def __init__(self, *, cells: list[Cell], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cells = cells

    def collect(self) -> Iterator[CellItem]:
        for cell in self.cells:
            yield CellItem.from_parent(self, name=cell.label, cell=cell)


class Corpus:
    def __init__(self, config: pytest.Config, asked: bool) -> None:
        self.config, self.asked = config, asked
        try:
            self.request = options.parse(config.option)
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
        self.folders = [catalogue.CORPUS, catalogue.DATASET_CHECKS, *self.request.folders]
        self.wanted = list(self.request.folders)
        if self.request.dataset:
            self.wanted.insert(0, catalogue.DATASET_CHECKS)
        elif options.given(config.option, "--corpus"):
            self.wanted.insert(0, catalogue.CORPUS)
        self.passed_through: set[Path] = set()

    @cached_property
    def cells(self) -> dict[str, Cell]:
        try:
            return {cell.id: cell for cell in matrix.plan(self.request)}
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None

    @cached_property
    def by_file(self) -> dict[Path, list[Cell]]:
        files: dict[Path, list[Cell]] = {}
        for cell in self.cells.values():
            files.setdefault(cell.entry.path, []).append(cell)
        return files

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        there = [Path(argument.partition("::")[0]).resolve() for argument in self.config.args]
        self.config.args += [str(folder) for folder in self.wanted if folder not in there]

    @pytest.hookimpl(wrapper=True)
    def pytest_ignore_collect(
        self, collection_path: Path
    ) -> Generator[None, bool | None, bool | None]:
        """Lead pytest through a folder that it skips, such as `venv`, to ours and nothing else.

        Naming ours is not enough: pytest drops an argument that lies inside another.
        """
        parent = collection_path.parent
        ignored = (yield) or (parent in self.passed_through and parent not in self.wanted)
        if not any(folder.is_relative_to(collection_path) for folder in self.wanted):
            return ignored
        if ignored:
            self.passed_through.add(collection_path)
        return False

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
        others = yield
        path = file_path.parent.resolve() / file_path.name
        if path.parent not in self.folders or not catalogue.is_reproducer(path):
            return others
        if not (cells := self.by_file.get(path)):
            return []
        return [
            ReproducerFile.from_parent(parent, path=file_path, nodeid=cells[0].file, cells=cells)
        ]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Reorder the cells among themselves, and leave other tests where they are."""
        ours = [item for item in items if isinstance(item, CellItem)]
        jobs = getattr(self.config, "workerinput", {}).get("workercount", 1)
        ordered = (ours[place] for place in turns([item.cell for item in ours], jobs))
        items[:] = [next(ordered) if isinstance(item, CellItem) else item for item in items]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, CellItem) and item.result:
            # xdist carries a report's attributes to the controller.
            vars(report)["loadercheck"], item.result = item.result, None
        return report

"""Puts the checks to a user's dataset, which one child builds once for all of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from time import monotonic
from typing import Any, NamedTuple

from ..plan import matrix
from ..plan.cell import Cell
from ..plan.options import Request
from ..report import stacks
from ..run import execute
from ..run.judge import Judgement, judge
from ..run.remote import Remote
from ..run.results import CellResult
from ..supervisor.record import Record, Spec
from ..usage import UsageError
from ..verdicts import FAILURES
from .declare import NOT_FOR_THIS_JOB, Check, Split

_STOPS = ("error", "hang", "crash")
_LOADING = "dataset_finishes"


class Answer(NamedTuple):
    cell: Cell
    split: Split
    judgement: Judgement
    record: Record

    @property
    def result(self) -> CellResult:
        result = execute.result_of(self.cell, self.judgement, self.record)
        result["dataset"] += self.split.name
        return result


def check_of(cell: Cell) -> Check:
    check = cell.entry.reproducer
    assert isinstance(check, Check)
    return check


def _turn(cell: Cell) -> int:
    """A job that spawns can read nothing unless it survives that."""
    first = cell.entry.name == "dataset_survives_spawn" and cell.start_method != "fork"
    return -1 if first else check_of(cell).turn


class Examination:
    def __init__(self, request: Request, show: Callable[[Split | Answer], None]) -> None:
        self.request, self.show = request, show
        self.answers: list[Answer] = []
        self.splits: list[Split] = []
        self.versions: dict[str, str] = {}

    def run(self) -> None:
        """One child for each loader, start method and worker count. No workers need none."""
        groups: dict[tuple[str, str, int], list[Cell]] = {}
        for cell in sorted(matrix.plan(self.request), key=lambda cell: -cell.workers):
            host = next((key for key in groups if key[0] == cell.backend.name), None)
            key = (cell.backend.name, cell.start_method, cell.workers)
            groups.setdefault(host if host and not cell.workers else key, []).append(cell)
        for cells in groups.values():
            self._examine(cells)
            if all(split.workers is not None or split.refusal for split in self.splits):
                break  # Their own loaders have their own settings.

    def _examine(self, cells: list[Cell]) -> None:
        with self._child(cells, builds_anew=False) as child:
            described = child.ask({})
            if isinstance(described, Record):
                raise UsageError(f"--dataset {self.request.dataset}: {_why_unusable(described)}")
            is_first, self.splits = not self.splits, [Split(*fields) for fields in described]
            for split in self.splits if is_first else ():
                self.show(split)
            asked = [(cell, split) for split in self.splits for cell in self._cells(cells, split)]
            asked.sort(key=lambda pair: not pair[0].workers)
            for cell, split in asked:
                if not check_of(cell).builds_anew:
                    self._ask(child, cell, split)
        with self._child(cells, builds_anew=True) as child:
            for cell, split in asked:
                most_workers = max(other.workers for other, its in asked if its == split)
                if check_of(cell).builds_anew and cell.workers == most_workers:
                    self._ask(child, cell, split)

    @contextmanager
    def _child(self, cells: list[Cell], builds_anew: bool) -> Iterator[Remote]:
        """It starts with the first question."""
        spec = execute.prepare(replace(cells[0], precomputed_verdict=None))
        if not isinstance(spec, Spec):
            raise UsageError(spec.diagnosis)
        timeout = max(check_of(cell).timeout for cell in cells)
        spec = replace(spec, timeout=timeout, settings=spec.settings | {"builds_anew": builds_anew})
        child = Remote(spec, "loadercheck.diagnose.child:serve")
        try:
            yield child
        finally:
            self._stop(child)

    def _cells(self, cells: list[Cell], split: Split) -> list[Cell]:
        """A loader has its own workers, and a script its own start method."""
        if split.refusal:
            return []
        if split.workers is not None:
            workers, method = split.workers, split.start_method
            cells = [
                replace(cell, workers=workers, start_method=method, precomputed_verdict=None)
                for cell in self._one_of_each(max(workers, 2))
            ]
        elif not self.request.start_methods:
            cells = [replace(cell, start_method=split.start_method) for cell in cells]
        return sorted(cells, key=_turn)

    def _one_of_each(self, workers: int) -> list[Cell]:
        planned = matrix.plan(replace(self.request, workers=(workers,)))
        return list({cell.entry.name: cell for cell in planned}.values())

    def _ask(self, child: Remote, cell: Cell, split: Split) -> None:
        started, record, check = monotonic(), Record(), check_of(cell)
        methods = (child.spec.settings["start_method"], split.start_method)
        if cell.precomputed_verdict:
            judgement = Judgement(*cell.precomputed_verdict)
        elif not check.applies(split) or cell.start_method not in methods:
            judgement = Judgement("unsupported", NOT_FOR_THIS_JOB)
        elif reason := check.unless(split) or self._obstacle(cell, split):
            judgement = Judgement("unsupported", reason)
        else:
            function = f"{cell.entry.module}:{cell.entry.name}"
            answer = child.ask({"function": function, "split": split.name, "workers": cell.workers})
            record = answer if isinstance(answer, Record) else _record_of(answer)
            self.versions = record.versions or self.versions
            judgement = judge(record, kills=True)
        if judgement.verdict in _STOPS:
            cell = self._report_as_loading_failure(cell)
        record = replace(record, seconds=monotonic() - started)
        self.answers.append(Answer(cell, split, judgement, record))
        self.show(self.answers[-1])

    def _report_as_loading_failure(self, cell: Cell) -> Cell:
        """A check that reads before the one about loading may meet what that one is about."""
        if self.request.names:
            return cell
        [loading] = (other for other in self._one_of_each(2) if other.entry.name == _LOADING)
        if check_of(cell).turn >= check_of(loading).turn:
            return cell
        return replace(cell, entry=loading.entry, known=loading.known)

    def _obstacle(self, cell: Cell, split: Split) -> str:
        """An earlier finding of which this check would only show a symptom."""
        for earlier in self.answers:
            verdict, check = earlier.judgement.verdict, check_of(earlier.cell)
            if verdict in FAILURES and (earlier.split, earlier.cell.label) == (split, cell.label):
                if verdict in _STOPS:
                    return "reading failed first"
                if check.hides(check_of(cell)):
                    return f"{check.as_obstacle}, which comes first"
        return ""

    def _stop(self, remote: Remote) -> None:
        """What goes wrong at exit, such as a process that the dataset left, is about finishing."""
        record = remote.stop()
        self.versions = record.versions or self.versions
        ending = judge(replace(record, notes=[], required=[], kills=bool(self.request.ranks)))
        for place, answer in enumerate(self.answers):
            finished = answer.cell.entry.name == _LOADING and answer.judgement.verdict == "pass"
            if finished and record.result and ending.verdict in FAILURES:
                self.answers[place] = answer._replace(judgement=ending)
                break
        self.answers = [
            answer._replace(
                record=replace(
                    answer.record,
                    versions=self.versions,
                    peak_bytes=max(answer.record.peak_bytes, record.peak_bytes),
                )
            )
            for answer in self.answers
        ]


def _record_of(answer: dict[str, Any]) -> Record:
    events = answer["events"]
    return Record(
        ending="ended",
        ready=True,
        exit_status=0,
        result=answer["result"],
        peak_bytes=answer["bytes"],
        notes=[event["text"] for event in events if event["event"] == "note"],
        series=[
            {name: value for name, value in event.items() if name != "event"}
            for event in events
            if event["event"] == "series"
        ],
    )


def _why_unusable(record: Record) -> str:
    headline, _, rest = judge(replace(record, output="", stacks="")).diagnosis.partition("\n")
    lines = [headline, *stacks.own_frames_of_traceback(rest)]
    if record.output.strip():
        lines += [
            "It printed:",
            *(f"  {line}" for line in record.output.strip().splitlines()[-20:]),
        ]
    return "\n".join(lines)

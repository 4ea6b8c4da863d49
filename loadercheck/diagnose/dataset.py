"""Puts the checks to a user's dataset, which one child builds once for all of them."""

from collections.abc import Callable, Iterator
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
from ..user.workers import NOT_FOR_THIS_JOB
from ..verdicts import FAILURES

# A cause comes before its symptoms. Those that read in the child itself come last, for that opens
# what the dataset opens lazily.
ORDER = (
    *("shares_no_offset", "finishes", "survives_spawn", "draws_differ", "memory_level"),
    *("not_copied_on_read", "sampler_covers", "same_with_workers", "stream_divided"),
    *("ranks_divided", "ranks_in_step", "ranks_draw_apart"),
)
_ONE_READER = ("shares_no_offset", "survives_spawn", "memory_level", "not_copied_on_read")
_STOPS = ("error", "hang", "crash")


class Split(NamedTuple):
    name: str
    refusal: str
    summary: str
    workers: int | None  # Those of their own loader.
    start_method: str
    indexed: bool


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


def _check(cell: Cell) -> str:
    return cell.entry.name.removeprefix("dataset_")


def _turn(cell: Cell) -> int:
    """A job that spawns can read nothing unless it survives that."""
    first = _check(cell) == "survives_spawn" and cell.start_method != "fork"
    return -1 if first else ORDER.index(_check(cell))


def _applies(cell: Cell, split: Split) -> bool:
    """The check itself would say so, if it were asked."""
    return {
        "sampler_covers": split.indexed and split.workers is not None,
        "same_with_workers": split.indexed,
        "stream_divided": not split.indexed,
    }.get(_check(cell), True)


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
        remote = self._remote(cells, on_ranks=False)
        try:
            described = remote.ask({})
            if isinstance(described, Record):
                raise UsageError(f"--dataset {self.request.dataset}: {_why_unusable(described)}")
            first, self.splits = not self.splits, [Split(**one) for one in described]
            for split in self.splits * first:
                self.show(split)
            asked = [(cell, split) for split in self.splits for cell in self._cells(cells, split)]
            asked.sort(key=lambda pair: not pair[0].workers)
            for cell, split in asked:
                if not cell.entry.judges_ranks:
                    self._ask(remote, cell, split)
        finally:
            self._stop(remote)
        remote = self._remote(cells, on_ranks=True)
        try:
            for cell, split in asked:
                if cell.entry.judges_ranks and cell.workers == self._most_workers(asked, split):
                    self._ask(remote, cell, split)
        finally:
            self._stop(remote)

    @staticmethod
    def _most_workers(asked: list[tuple[Cell, Split]], split: Split) -> int:
        return max(cell.workers for cell, one in asked if one == split)

    def _remote(self, cells: list[Cell], on_ranks: bool) -> Remote:
        spec = execute.prepare(replace(cells[0], settled=None))
        if not isinstance(spec, Spec):
            raise UsageError(spec.diagnosis)
        timeout = max(cell.entry.reproducer.timeout for cell in cells)
        spec = replace(spec, timeout=timeout, settings=spec.settings | {"on_ranks": on_ranks})
        return Remote(spec, "loadercheck.child.datasets:serve")

    def _cells(self, cells: list[Cell], split: Split) -> Iterator[Cell]:
        if split.workers is not None:
            planned = matrix.plan(replace(self.request, workers=(max(split.workers, 2),)))
            own = {"workers": split.workers, "start_method": split.start_method, "settled": None}
            cells = list({one.entry.name: replace(one, **own) for one in planned}.values())  # type: ignore[arg-type]
        elif not self.request.start_methods:
            cells = [replace(cell, start_method=split.start_method) for cell in cells]
        yield from sorted(cells if not split.refusal else [], key=_turn)

    def _ask(self, remote: Remote, cell: Cell, split: Split) -> None:
        started, record = monotonic(), Record()
        methods = (remote.spec.settings["start_method"], split.start_method)
        if cell.settled:
            judgement = Judgement(*cell.settled)
        elif not _applies(cell, split) or cell.start_method not in methods:
            judgement = Judgement("unsupported", NOT_FOR_THIS_JOB)
        elif obstacle := self._obstacle(cell, split):
            judgement = Judgement("unsupported", obstacle)
        else:
            function = f"{cell.entry.module}:{cell.entry.name}"
            answer = remote.ask(
                {"function": function, "split": split.name, "workers": cell.workers}
            )
            record = answer if isinstance(answer, Record) else _record_of(answer)
            self.versions = record.versions or self.versions
            judgement = judge(record, kills=True)
        if judgement.verdict in _STOPS and cell.entry.reproducer.kind != "errors":
            cell = self._as_finishes(cell)
        self.answers.append(
            Answer(cell, split, judgement, replace(record, seconds=monotonic() - started))
        )
        self.show(self.answers[-1])

    def _as_finishes(self, cell: Cell) -> Cell:
        """The first check reads before `finishes` does, and may meet what that one is about."""
        if self.request.names or _check(cell) != ORDER[0]:
            return cell
        request = replace(self.request, names=("dataset_finishes",), workers=(cell.workers,))
        planned = matrix.plan(request)[0]
        return replace(cell, entry=planned.entry, known=planned.known)

    def _obstacle(self, cell: Cell, split: Split) -> str:
        """An earlier finding of which this check would only show a symptom."""
        for earlier in self.answers:
            place = (
                earlier.split,
                earlier.cell.backend,
                earlier.cell.start_method,
                earlier.cell.workers,
            )
            verdict, check = earlier.judgement.verdict, _check(earlier.cell)
            if verdict not in FAILURES or place != (
                split,
                cell.backend,
                cell.start_method,
                cell.workers,
            ):
                continue
            if verdict in _STOPS:
                return "reading failed first"
            if check == "shares_no_offset" and _check(cell) not in _ONE_READER:
                return "the workers share a handle, which comes first"
            if check == "stream_divided" and _check(cell) == "ranks_divided":
                return "the stream is not divided among its workers, which comes first"
        return ""

    def _stop(self, remote: Remote) -> None:
        """What goes wrong at exit, such as a process that the dataset left, is about finishing."""
        record = remote.stop()
        self.versions = record.versions or self.versions
        ending = judge(replace(record, notes=[], required=[], kills=bool(self.request.ranks)))
        for place, answer in enumerate(self.answers):
            finished = _check(answer.cell) == "finishes" and answer.judgement.verdict == "pass"
            if finished and record.result and ending.verdict in FAILURES:
                self.answers[place] = answer._replace(judgement=ending)
                break
        self.answers = [
            one._replace(
                record=replace(
                    one.record,
                    versions=self.versions,
                    peak_bytes=max(one.record.peak_bytes, record.peak_bytes),
                )
            )
            for one in self.answers
        ]


def _record_of(answer: dict[str, Any]) -> Record:
    events = answer["events"]
    return Record(
        ending="ended",
        ready=True,
        exit_status=0,
        result=answer["result"],
        peak_bytes=answer["bytes"],
        notes=[one["text"] for one in events if one["event"] == "note"],
        series=[
            {k: v for k, v in one.items() if k != "event"}
            for one in events
            if one["event"] == "series"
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

"""Read an iterable dataset in a worker, and check in the parent that the workers read alike."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import repeat
from typing import Any, Callable, Iterator, NamedTuple

from .digest import digest
from .errors import add_note, explain
from .job import CannotResume, Job, Kind, Position, Signal, Task
from .ranks import Step, even_out, report_uneven


class Receipt(NamedTuple):
    """What a worker had read when it made a batch. It travels with the batch."""

    checksum: int | None  # Of the first sample of every step so far. None past the end.
    before: int = 0  # Of every sample before this step, if there are copies to compare.
    after: int = 0  # The same, with this step.
    uneven: bool = False  # Some rank has no batch in this step.
    raised: str = ""  # The last error of the stream's, which may explain a difference.
    starts: Any = None  # With a worker's first batch, for `Task.starts`.


@dataclass
class Failure:
    """An error that costs a stream one step, on every rank, and leaves the later ones to come."""

    error: Any


class StreamReader:
    """One pass of one worker over a stream."""

    reports_early_end = True

    def __init__(self, job: Job, dataset: Any, each_step: Callable[[Any], Any] = iter) -> None:
        strided = job.kind is Kind.STRIDED
        self._rank, ranks = (job.rank, job.world_size) if strided else (0, 1)
        self._compared = strided and (job.num_workers > 1 or ranks > 1)
        self.steps_read, self._checksum, self._whole, self._raised = 0, 0, 0, ""
        try:
            self._steps = each_step(self._read_steps(job, iter(dataset), ranks))
        except Exception as error:
            explain(error, "while starting the stream")
            raise
        if ranks > 1:
            self._steps = even_out(self._steps, job.uneven, job.split)

    def read(self, wanted: int) -> tuple[list[Any], Receipt]:
        """Return this rank's samples in step `wanted`, each after its place in the stream."""
        for step in self._steps:
            before, first = self._whole, step[0][0][1]
            if not isinstance(first, Failure):
                self._checksum = digest(first, self._checksum, brief=True)
                if self._compared:
                    self._whole = digest([sample for batch in step for _, sample in batch], before)
            self.steps_read += 1
            if self.steps_read > wanted:
                receipt = Receipt(self._checksum, before, self._whole, not all(step), self._raised)
                return step[self._rank], receipt
        return [], Receipt(None, self._whole, self._whole, raised=self._raised)

    def _read_steps(self, job: Job, stream: Iterator[Any], ranks: int) -> Iterator[Step]:
        size, place, failure = (job.batch_size or 1) * ranks, 0, None
        while True:
            chunk: list[Any] = []
            failed, failure = failure is not None, None
            try:
                # Not islice(), whose call of __iter__ would rewind a stream that is an iterator.
                for sample in map(next, repeat(stream, size)):
                    chunk.append((place + len(chunk), sample))
            except Exception as error:
                add_note(error, f"while loading sample {place + len(chunk)} of the stream")
                place, failure, self._raised = place + len(chunk) + 1, Failure(error), repr(error)
            if failure is not None:
                yield [[(place, failure)] * (size // ranks)] * ranks
                continue
            if failed and not chunk and self.reports_early_end:  # As a generator does.
                ended = Failure(RuntimeError(f"the stream cannot continue after {self._raised}"))
                yield [[(place, ended)]] * ranks
            if len(chunk) == size or (chunk and not job.drop_last):
                yield [chunk[each::ranks] for each in range(ranks)]
            if len(chunk) < size:
                return  # Some iterators start again when asked after their end.
            place += size


class StreamChecker:
    """Follows the receipts of one pass, in the order of their batches."""

    def __init__(self, job: Job, position: Position) -> None:
        self.job = job
        self._saved_checksum = position.checksum
        self._after: int | None = None
        self._ends = 0
        self.checksum: int | None = None

    @property
    def ended(self) -> bool:
        """One worker's word is not enough: another may have more."""
        return self._ends >= max(self.job.num_workers, 1)

    def accept(self, task: Task, batch: Any, receipt: Receipt) -> None:
        """Raise if the receipt shows that `batch` cannot be trusted."""
        self.compare(task, receipt)
        self._after, self.checksum = receipt.after, receipt.checksum
        if task.replay:
            check_resumed(self._saved_checksum, receipt, 'set state["checksum"] = None')
            return
        self._ends = self._ends + 1 if batch is Signal.END else 0
        if receipt.uneven:
            report_uneven(self.job.uneven)

    def compare(self, task: Task, receipt: Receipt) -> None:
        if self._after is not None and receipt.before != self._after:
            raise RuntimeError(
                f"the workers' copies of the stream differ before batch {task.number}, so dividing "
                "it among them would lose and repeat samples. Make it yield the same samples in "
                "every worker (seed its shuffle, and do not divide it in worker_init_fn), pass a "
                "seed to override what worker_init_fn seeds, set shards_itself = True and yield "
                "the share that worker_info() names, or use num_workers=0. For a stream written "
                f"for torch's DataLoader, use the one in {__package__}.torch.{_cause(receipt)}"
            )


def check_resumed(saved: int | None, replayed: Receipt, waiver: str) -> None:
    if replayed.checksum is None:
        raise CannotResume(
            f"cannot resume: the stream ends before the saved position.{_cause(replayed)}"
        )
    if saved is not None and replayed.checksum != saved:
        raise CannotResume(
            "cannot resume: the stream gives other samples than when the state was saved. Seed it "
            "so that it repeats itself, or start the epoch again without the state. If the order "
            f"is the same and only random augmentations differ, {waiver}.{_cause(replayed)}"
        )


def _cause(receipt: Receipt) -> str:
    return f" It had raised {receipt.raised}." if receipt.raised else ""

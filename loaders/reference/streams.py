"""Read an iterable dataset in a worker, and check in the parent that the workers read alike."""

from __future__ import annotations

from itertools import count, repeat
from typing import Any, Iterator, NamedTuple

from .digest import digest
from .errors import add_note
from .generators import KeptGenerators
from .job import Job, Kind, Position, Signal, Task
from .ranks import Step, even_out, warn_uneven
from .seeding import Seeder


class Receipt(NamedTuple):
    """What a worker had read when it made a batch. It travels with the batch."""

    checksum: int | None  # Of the first sample of every step so far. None past the end.
    before: int = 0  # Of every sample before this step, if there are workers to compare.
    after: int = 0  # The same, with this step.
    uneven: bool = False  # Some rank has no batch in this step.


class StreamReader:
    """One pass of one worker over a stream."""

    def __init__(
        self, job: Job, task: Task, worker_id: int, seeder: Seeder, kept: KeptGenerators
    ) -> None:
        sharded = job.kind is Kind.SHARDED
        self._rank, ranks = (0, 1) if sharded else (job.rank, job.world_size)
        self._compared = not sharded and job.num_workers > 1
        self._steps = _read_steps(job, task, worker_id, seeder, kept)
        if ranks > 1:
            self._steps = even_out(self._steps, job.uneven, task.legacy_batch)
        self._count = self._checksum = self._whole = 0

    def read(self, wanted: int) -> tuple[list[Any], Receipt]:
        """Return this rank's samples in step `wanted`, each after its place in the stream."""
        for step in self._steps:
            before = self._whole
            self._checksum = digest(step[0][0][1], self._checksum, brief=True)
            if self._compared:
                self._whole = digest([sample for batch in step for _, sample in batch], before)
            self._count += 1
            if self._count > wanted:
                return step[self._rank], Receipt(self._checksum, before, self._whole, not all(step))
        return [], Receipt(None, self._whole, self._whole)


def _read_steps(
    job: Job, task: Task, worker_id: int, seeder: Seeder, kept: KeptGenerators
) -> Iterator[Step]:
    sharded = job.kind is Kind.SHARDED
    # A strided stream gets the same draws in every worker of every rank. If it shuffles, they
    # must all see one order for their shares to add up.
    rank, worker, ranks = (job.rank, worker_id, 1) if sharded else (0, 0, job.world_size)
    size = (job.batch_size or 1) * ranks
    seeder.seed(seeder.key(task.seed, task.epoch, rank, (worker, "start")))
    if task.keep_seeded:
        kept.start(0 if hasattr(job.dataset, "set_epoch") else task.epoch)
    with kept.in_place(task.keep_seeded):
        stream = open_stream(job.dataset)
    for number in count():
        seeder.seed(seeder.key(task.seed, task.epoch, rank, (worker, number)))
        with kept.in_place(task.keep_seeded):
            chunk = list(enumerate(read_chunk(stream, number * size, size), number * size))
        if len(chunk) == size or (chunk and not job.drop_last):
            yield [chunk[each::ranks] for each in range(ranks)]
        if len(chunk) < size:
            return  # Some iterators start again when asked after their end.


def open_stream(dataset: Any) -> Iterator[Any]:
    try:
        stream: Iterator[Any] = iter(dataset)
    except StopIteration as error:
        raise RuntimeError(
            f"{error!r} was raised while starting the stream; this is not the end of the data"
        ) from error
    return stream


def read_chunk(stream: Iterator[Any], start: int, size: int) -> list[Any]:
    chunk: list[Any] = []
    try:
        # Not islice(), whose call of __iter__ would rewind a dataset that is its own iterator.
        for sample in map(next, repeat(stream, size)):
            chunk.append(sample)
    except Exception as error:
        add_note(error, f"while loading sample {start + len(chunk)} of the stream")
        raise
    return chunk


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

    def accept(self, task: Task, batch: Any, receipt: Receipt) -> Any:
        """Return `batch`, unless its receipt shows that it cannot be trusted."""
        self.compare(task, receipt)
        self._after, self.checksum = receipt.after, receipt.checksum
        if task.replay:
            check_resumed(self._saved_checksum, receipt.checksum, 'set state["checksum"] = None')
            return batch
        self._ends = self._ends + 1 if batch is Signal.END else 0
        if receipt.uneven and self.job.uneven == "warn":
            warn_uneven()
        return batch

    def compare(self, task: Task, receipt: Receipt) -> None:
        if self._after is not None and receipt.before != self._after:
            raise RuntimeError(
                f"the workers' copies of the stream differ before batch {task.number}, so dividing "
                "it among them would lose and repeat samples. Make it yield the same samples in "
                "every worker (seed its shuffle, and do not divide it in worker_init_fn), or set "
                "shards_itself = True and yield the share that worker_info() names, or use "
                "num_workers=0. For a stream written for torch's DataLoader, use the one in "
                f"{__package__}.torch."
            )


def check_resumed(saved: int | None, replayed: int | None, waiver: str) -> None:
    """Refuse to go on from a count of batches that no longer means the same samples."""
    if replayed is None:
        raise ValueError("cannot resume: the stream ends before the saved position")
    if saved is not None and replayed != saved:
        raise ValueError(
            "cannot resume: the stream gives other samples than when the state was saved. Seed it "
            "so that it repeats itself, or start the epoch again without the state. If the order "
            f"is the same and only random augmentations differ, {waiver}"
        )

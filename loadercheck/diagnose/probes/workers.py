"""Running a function on the user's data inside a loader's workers, or without any.

Workers come first. Reading in the parent would open a file that the dataset means to open
lazily, and the workers would then share it through our fault.
"""

from __future__ import annotations

import functools
import multiprocessing
import sys
import traceback
from typing import Any, Callable, Iterable, TypeVar

import numpy as np

from loadercheck import Backend, Unsupported, WrongError
from loadercheck.fixtures.checks import samples_of
from loadercheck.fixtures.datasets import Array
from loadercheck.fixtures.ranks import run_ranks
from loadercheck.fixtures.sync import Meeting, scratch
from loadercheck.runtime import cell

from .jobs import Job, jobs, this_job
from .reader import Reader

T = TypeVar("T")
Task = Callable[[Reader, int], Any]


def is_torchs(loader: Any) -> bool:
    return isinstance(loader, getattr(sys.modules.get("torch.utils.data"), "DataLoader", ()))


class OwnLoader(Backend):
    """Loaders with the workers of the user's: their number, start, seeding and persistence."""

    def __init__(self, theirs: Any) -> None:
        context = getattr(theirs, "multiprocessing_context", None) or multiprocessing
        super().__init__(theirs.num_workers, context.get_start_method())
        self.theirs = theirs

    def make_loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        theirs, factory = self.theirs, type(self.theirs)
        if is_torchs(theirs):  # A subclass may take other arguments.
            factory = sys.modules["torch.utils.data"].DataLoader
            options["generator"] = theirs.generator
        if self.workers:
            options["multiprocessing_context"] = self.start_method
            options["persistent_workers"] = getattr(theirs, "persistent_workers", False)
            options["worker_init_fn"] = getattr(theirs, "worker_init_fn", None)
        loader: Iterable[Any] = factory(dataset, num_workers=self.workers, **options)
        return loader

    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        return self.make_loader(samples, **options)


def backend_of(job: Job, default: Backend) -> Backend:
    if job.loader is not None:
        return OwnLoader(job.loader)
    if default.start_method in multiprocessing.get_all_start_methods():
        default.start_method = multiprocessing.get_start_method()  # The job may have set it.
    return default


class _Tasks:
    """What the loader sees: each of its samples runs the task. Results go by a file."""

    def __init__(self, reader: Reader, task: Task, count: int) -> None:
        self.reader, self.task, self.count = reader, task, count
        self.results, self.meeting = str(scratch() / "results"), Meeting()

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, number: int) -> Array:
        if not 0 <= number < self.count:
            raise IndexError(number)
        if self.count > 1:
            self.meeting.attend()
        try:
            cell.append_line(self.results, [int(number), self.task(self.reader, int(number)), ""])
        except Exception as error:
            # By the file as well, for how a loader passes errors on is not the dataset's fault.
            headline = traceback.format_exception_only(type(error), error)[0].strip()
            cell.append_line(
                self.results, [int(number), None, f"{headline}\n\n{traceback.format_exc()}"]
            )
        return np.zeros(4)


def _start_worker(worker_init_fn: Callable[[int], object] | None, number: int) -> None:
    """The user's code looks for its dataset in torch's worker info."""
    info = sys.modules["torch.utils.data"].get_worker_info()
    if info is not None:  # A subclass may have workers of its own kind.
        object.__setattr__(info, "dataset", info.dataset.reader.dataset)
    if worker_init_fn:
        worker_init_fn(number)


def epochs_in_workers(backend: Backend, task: Task, epochs: int, count: int = 0) -> list[list[Any]]:
    """What `task(reader, number)` returns in each worker, all at once. It has to be JSON."""
    tasks = _Tasks(Reader(this_job()), task, count or max(backend.workers, 1))
    loader: Any = backend.loader(tasks, batch_size=1)
    if is_torchs(loader):
        loader.worker_init_fn = functools.partial(_start_worker, loader.worker_init_fn)
    for epoch in range(epochs):
        if epochs > 1:
            backend.start_epoch(tasks.reader.dataset, epoch)
        samples_of(loader)
        cell.renew_timeout()
    lines = cell.read_lines(tasks.results)
    for *_, error in lines:
        if error:
            raise WrongError(error)
    if len(lines) < epochs * len(tasks):
        raise WrongError("a worker gave no result, and the loader raised no error")
    each = [lines[start : start + len(tasks)] for start in range(0, len(lines), len(tasks))]
    return [[line[1] for line in sorted(epoch, key=lambda line: line[0])] for epoch in each]


def in_workers(backend: Backend, task: Task, count: int = 0) -> list[Any]:
    return epochs_in_workers(backend, task, 1, count)[0]


def without_workers(backend: Backend, task: Callable[[Reader], T]) -> T:
    """In this process, or in a copy of it while other splits have still to fork their workers."""
    job = this_job()
    last = [one for one in jobs() if not one.refusal][-1]
    try:
        if job is last or not backend.workers or backend.start_method != "fork":
            return task(Reader(job))
        return run_ranks(lambda _: task(Reader(job)), 1)[0]
    except Exception as error:
        if job.loader is None:
            raise
        # Their worker_init_fn may open what it reads from.
        reason = str(error).partition("\n")[0]
        raise Unsupported(f"it cannot be read without workers: {reason}") from None

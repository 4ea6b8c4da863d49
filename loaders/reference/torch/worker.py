"""Where torch's workers differ from ours: their seeds, their collate and their messages."""

from __future__ import annotations

import random
from functools import partial
from typing import Any, Sequence

import numpy as np
import torch
from torch.utils.data import IterDataPipe, _utils
from torch.utils.data.graph_settings import apply_random_seed

from .. import torch_worker
from ..collate import Allocate, Collator, plain_arrays
from ..fetch import Fetcher
from ..job import Job, Kind, Signal, Task
from ..process import WorkerProcess
from ..seeding import Seeder
from ..streams import Receipt, StreamReader
from ..team import Team, WorkerTimeout
from ..transport import INLINE

# As they are before the user's program can have replaced them.
_STACK_TENSORS = _utils.collate.collate_tensor_fn
_STACK_ARRAYS = _utils.collate.collate_numpy_array_fn


class TorchFetcher(Fetcher):
    """Seeds a worker once, as torch does. For a DataPipe, `epoch` is the seed that ranks share."""

    _functions: dict[Any, Any] | None = None

    def __init__(self, job: Job, worker_id: int = 0, allocate: Allocate = np.empty) -> None:
        self.job, self.worker_id, self.allocate = job, worker_id, allocate

    def initialise(self, seed: int, epoch: int) -> None:
        job = self.job
        random.seed(seed + self.worker_id)
        torch.manual_seed(seed + self.worker_id)
        np.random.seed(_utils.worker._generate_state(seed, self.worker_id))
        self._seed_datapipe(epoch)
        torch_worker.announce(job, self.worker_id, seed + self.worker_id)
        if job.worker_init_fn is not None:
            job.worker_init_fn(self.worker_id)
        if job.collate_fn is _utils.collate.default_collate:
            self._functions = functions = dict(_utils.collate.default_collate_fn_map)
            if getattr(functions[torch.Tensor], "args", None) == (_STACK_TENSORS,):
                functions[torch.Tensor] = partial(_stack_tensors, self.allocate)
                if functions[np.ndarray] is _STACK_ARRAYS:
                    functions[np.ndarray] = partial(_stack_arrays, self.allocate)

    def _seed_datapipe(self, seed: int) -> None:
        if isinstance(self.job.dataset, IterDataPipe):
            apply_random_seed(self.job.dataset, torch.Generator().manual_seed(seed))

    def seed(self, task: Task) -> None:
        pass

    def fetch_here(self, task: Task) -> Any:
        return self.fetch(task)

    def has_getitems(self) -> bool:
        return bool(getattr(self.job.dataset, "__getitems__", None))

    def check_getitems(self, loaded: Any, indices: Sequence[Any]) -> None:
        """torch leaves the result to collate_fn."""

    def apply_collate_fn(self, loaded: Any) -> Any:
        if self._functions is None:
            return super().apply_collate_fn(loaded)
        return _utils.collate.collate(loaded, collate_fn_map=self._functions)

    def start(self, task: Task) -> None:
        job = self.job
        if job.kind is not Kind.MAP:
            if self.run is not None:  # A persistent worker's later epochs.
                self._seed_datapipe(task.epoch)
            # The generators run on from epoch to epoch, so a replay has to know where they were.
            seeder = Seeder(job.dataset, job.collate_fn, places=job.places)
            seeder.restart(dict(task.starts or ()))
            self._starts = list(map(list, seeder.states().items()))
            self._reader = StreamReader(job, job.dataset)
            self._reader.reports_early_end = False
        self.run = task.run

    def fetch_streamed(self, task: Task) -> tuple[Any, Receipt]:
        # A replayed batch is collated too, since that may draw from the stream's generators.
        while True:
            placed, receipt = self._reader.read(self._reader.steps_read)
            batch = self.collate_streamed(placed) if placed else Signal.END
            if not placed or self._reader.steps_read > task.number // (self.job.num_workers or 1):
                receipt, self._starts = receipt._replace(starts=self._starts), None
                return Signal.END if task.replay else batch, receipt


def _stack_tensors(allocate: Allocate, batch: Sequence[Any], **options: Any) -> Any:
    """Stack large tensors straight into the memory in which the batch will travel."""
    first = batch[0]
    if first.layout is torch.strided and not first.is_nested:
        size = len(batch) * first.numel() * first.element_size()
        if size >= INLINE and all(_is_plain(each, first.dtype) for each in batch):
            memory = torch.from_numpy(allocate((size,), np.dtype(np.uint8)))
            return torch.stack(batch, out=memory.view(first.dtype).view(len(batch), *first.shape))
    return torch_worker.stack_tensors(_STACK_TENSORS, batch, **options)


def _is_plain(value: Any, dtype: Any) -> bool:
    if type(value) is not torch.Tensor or value.dtype is not dtype:
        return False
    return value.is_cpu and not (value.requires_grad or value.is_quantized)


def _stack_arrays(allocate: Allocate, batch: Sequence[Any], **options: Any) -> Any:
    if not plain_arrays(batch):
        return _STACK_ARRAYS(batch, **options)
    return torch.from_numpy(Collator(range(len(batch)), allocate).collate(batch))


class TorchTeam(Team):
    """Begins its errors with torch's words, which programs and their users search for."""

    def describe_death(self, worker: WorkerProcess) -> str:
        killed = (worker.exit_status() or 0) < 0
        fate = "is killed by signal" if killed else "exited unexpectedly"
        return (
            f"DataLoader worker (pid {worker.process.pid}) {fate}: {super().describe_death(worker)}"
        )

    def timed_out(self, worker: WorkerProcess, timeout: float) -> None:
        raise WorkerTimeout(f"DataLoader timed out after {timeout} seconds: {worker.name} is busy")

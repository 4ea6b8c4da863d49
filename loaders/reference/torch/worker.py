"""Where torch's workers differ from ours: their seeds, their collate and their messages."""

from __future__ import annotations

import random
from contextlib import contextmanager
from functools import partial
from typing import Any, Iterable, Iterator, Sequence

import numpy as np
import torch
from torch.utils.data import IterDataPipe, _utils
from torch.utils.data.graph_settings import apply_random_seed

from .. import torch_worker
from ..collate import Allocate, Collator, plain_arrays
from ..fetch import Fetcher
from ..job import Job, Signal, Task
from ..process import WorkerProcess
from ..seeding import Seeder
from ..streams import Receipt
from ..team import Team, WorkerTimeout
from ..transport import INLINE
from ..worker import Worker

# As they are before the user's program can have replaced them.
_STACK_TENSORS = _utils.collate.collate_tensor_fn
_STACK_ARRAYS = _utils.collate.collate_numpy_array_fn


class SeedsNothing(Seeder):
    """torch seeds a worker once, and the caller's process never."""

    def find_generators(self, owners: Iterable[object]) -> list[Any]:
        return []

    def key(self, seed: int, epoch: int, rank: int, batch: object) -> bytes:
        return b""

    def seed(self, key: bytes) -> None:
        pass

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        yield


class TorchWorker(Worker):
    """Its `seed` is torch's base seed. For a DataPipe, its `epoch` is the seed that ranks share."""

    def initialise(self, job: Job) -> None:
        seed = self.seed + self.id
        random.seed(seed)
        torch.manual_seed(seed)
        np.random.seed(_utils.worker._generate_state(self.seed, self.id))
        _seed_datapipe(job.dataset, self.epoch)
        torch_worker.announce(job, self.id, seed)
        if job.worker_init_fn is not None:
            job.worker_init_fn(self.id)


def _seed_datapipe(dataset: Any, seed: int) -> None:
    if isinstance(dataset, IterDataPipe):
        apply_random_seed(dataset, torch.Generator().manual_seed(seed))


class TorchFetcher(Fetcher):
    def __init__(self, job: Job, worker_id: int = 0, allocate: Allocate = np.empty) -> None:
        super().__init__(job, worker_id, allocate)
        self._run: int | None = None
        self._functions: dict[Any, Any] | None = None
        if job.num_workers and job.collate_fn is _utils.collate.default_collate:
            self._functions = dict(_utils.collate.default_collate_fn_map)
            if getattr(self._functions[torch.Tensor], "args", None) == (_STACK_TENSORS,):
                self._functions[torch.Tensor] = partial(_stack_tensors, allocate)
                if self._functions[np.ndarray] is _STACK_ARRAYS:
                    self._functions[np.ndarray] = partial(_stack_arrays, allocate)

    def has_getitems(self) -> bool:
        return bool(getattr(self.job.dataset, "__getitems__", None))

    def check_getitems(self, loaded: Any, indices: Sequence[Any]) -> None:
        """torch leaves the result to collate_fn."""

    def apply_collate_fn(self, loaded: Any) -> Any:
        if self._functions is None:
            return super().apply_collate_fn(loaded)
        return _utils.collate.collate(loaded, collate_fn_map=self._functions)

    def fetch_streamed(self, task: Task) -> tuple[Any, Receipt]:
        if self._run not in (None, task.run):  # A persistent worker's later epochs.
            _seed_datapipe(self.job.dataset, task.epoch)
        self._run = task.run
        # A replayed batch is collated too, since that may draw from the stream's generators.
        batch, receipt = super().fetch_streamed(task._replace(replay=False))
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

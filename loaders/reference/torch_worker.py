"""Answer torch's `get_worker_info()` in our workers, in a program that has imported torch."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any, Sequence

from .job import Job


def announce(job: Job, worker_id: int, seed: int) -> None:
    utils = sys.modules.get("torch.utils.data._utils")
    if utils is None:
        return
    utils.worker._worker_info = utils.worker.WorkerInfo(
        id=worker_id, num_workers=job.num_workers, seed=seed, dataset=job.dataset
    )
    # In a worker, torch's collate makes a file in /dev/shm for each tensor. We would only copy it.
    stock = getattr(utils.collate, "collate_tensor_fn", None)
    functions = getattr(utils.collate, "default_collate_fn_map", {})
    for kind in [kind for kind, function in functions.items() if function is stock]:
        functions[kind] = partial(stack_tensors, stock)


def stack_tensors(stock: Any, batch: Sequence[Any], **options: Any) -> Any:
    torch = sys.modules["torch"]
    if batch[0].layout is not torch.strided or batch[0].is_nested:
        return stock(batch, **options)
    return torch.stack(batch)

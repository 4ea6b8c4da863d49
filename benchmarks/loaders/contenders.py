"""Each loader, set up for speed as its documentation advises. Each yields one epoch, in order."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from workloads import Workload, stack

WORKERS = 2


def reference(dataset: Any, workload: Workload) -> Iterator[Any]:
    from loadercheck.loaders.reference import Loader

    yield from Loader(
        dataset, workload.batch_size, num_workers=WORKERS, collate_fn=workload.collate
    )


def plain_loop(dataset: Any, workload: Workload) -> Iterator[Any]:
    """No loader and no workers. A loader that is slower than this has not earned its processes."""
    collate, size, length = workload.collate or stack, workload.batch_size, len(dataset)
    for start in range(0, length, size):
        yield collate([dataset[index] for index in range(start, min(start + size, length))])


def _tensor_batches(loader_class: Any, dataset: Any, workload: Workload) -> Iterator[Any]:
    from torch.utils.data import default_convert

    collate = workload.collate
    as_tensors = None if collate is None else lambda samples: default_convert(collate(samples))
    yield from loader_class(
        dataset, workload.batch_size, num_workers=WORKERS, collate_fn=as_tensors
    )


def torch_default(dataset: Any, workload: Workload) -> Iterator[Any]:
    """Hands over tensors, which torch moves through shared memory."""
    from torch.utils.data import DataLoader

    return _tensor_batches(DataLoader, dataset, workload)


def torch_on_tensors(dataset: Any, workload: Workload) -> Iterator[Any]:
    return torch_default(dataset.as_tensors(), workload)


def ours_on_tensors(dataset: Any, workload: Workload) -> Iterator[Any]:
    from loadercheck.loaders.reference.torch import DataLoader

    return _tensor_batches(DataLoader, dataset.as_tensors(), workload)


def torch_stack(dataset: Any, workload: Workload) -> Iterator[Any]:
    """Hands over arrays, which torch moves through a pipe."""
    from torch.utils.data import DataLoader

    collate = workload.collate or stack
    yield from DataLoader(dataset, workload.batch_size, num_workers=WORKERS, collate_fn=collate)


def grain_processes(dataset: Any, workload: Workload) -> Iterator[Any]:
    import grain

    import_module("absl.flags").FLAGS.mark_as_parsed()  # As absl.app.run() would have.
    yield from (
        grain.MapDataset.source(dataset)
        .batch(workload.batch_size, batch_fn=workload.collate or stack)
        .to_iter_dataset(grain.ReadOptions(num_threads=0, prefetch_buffer_size=0))
        .mp_prefetch(grain.MultiprocessingOptions(num_workers=WORKERS, per_worker_buffer_size=2))
    )


def spdl_threads(dataset: Any, workload: Workload) -> Iterator[Any]:
    """One task for each batch: a task for each sample is several times slower on small ones."""
    from spdl.pipeline import PipelineBuilder

    collate, size, length = workload.collate or stack, workload.batch_size, len(dataset)

    def load(start: int) -> Any:
        return collate([dataset[index] for index in range(start, min(start + size, length))])

    pipeline = (
        PipelineBuilder()
        .add_source(range(0, length, size))
        .pipe(load, concurrency=WORKERS, output_order="input")
        .add_sink(2 * WORKERS)
        .build(num_threads=WORKERS)
    )
    with pipeline.auto_stop():
        yield from pipeline


Contender = Callable[[Any, Workload], Iterator[Any]]
# Two races, each with ours first: on NumPy samples, with no loader last, and on tensor samples.
ON_ARRAYS: dict[str, Contender] = {
    "reference": reference,
    "torch": torch_default,
    "torch, np.stack": torch_stack,
    "grain": grain_processes,
    "spdl threads": spdl_threads,
    "plain loop": plain_loop,
}
ON_TENSORS: dict[str, Contender] = {
    "our DataLoader": ours_on_tensors,
    "torch's DataLoader": torch_on_tensors,
}
CONTENDERS = ON_ARRAYS | ON_TENSORS

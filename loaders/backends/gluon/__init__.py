"""MXNet's `gluon.data.DataLoader` and `ImageRecordDataset`."""

from __future__ import annotations

import multiprocessing.pool
from pathlib import Path
from typing import Any, Callable, Iterable

from mxnet.gluon import data
from mxnet.gluon.data import dataloader
from mxnet.recordio import MXIndexedRecordIO

from loadercheck import Backend
from loadercheck.backend import require_arguments

from .._pool import Pool

# Gluon terminates its pool when a loader is dropped, and has no argument for the pool's class.
multiprocessing.Pool = Pool


class Adapter(Backend):
    reader_seeks = True

    def make_loader(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        collate_fn: Callable[[Any], Any] | None = None,
        worker_init_fn: Callable[[int], object] | None = None,
        timeout: float | None = None,
        sampler: Iterable[int] | None = None,
        batch_sampler: Iterable[list[int]] | None = None,
        prefetch_factor: int | None = None,
    ) -> Iterable[Any]:
        options: dict[str, Any] = {"batchify_fn": collate_fn, "num_workers": self.workers}
        if batch_sampler is None:
            options.update(batch_size=batch_size, shuffle=shuffle, sampler=sampler)
            options["last_batch"] = "discard" if drop_last else "keep"
        else:
            options["batch_sampler"] = batch_sampler
        if prefetch_factor is not None:
            options["prefetch"] = prefetch_factor * self.workers
        if self.start_method == "threads":
            options["thread_pool"] = True
        if timeout is not None:
            options["timeout"] = timeout
        require_arguments(data.DataLoader, options)
        if worker_init_fn is not None:
            _patch_worker_start(worker_init_fn)
        loader: Iterable[Any] = data.DataLoader(dataset, **options)
        return loader

    def unpatched(self) -> Backend:
        vars(multiprocessing)["Pool"] = multiprocessing.pool.Pool
        return self

    def records(
        self, path: Path, transform: Callable[[Any, float], Any], before_read: Callable[[], None]
    ) -> Any:
        seek = MXIndexedRecordIO.seek

        def seek_and_pause(reader: Any, key: Any) -> None:
            seek(reader, key)
            before_read()

        # On the class, since later releases make a new reader in each worker.
        MXIndexedRecordIO.seek = seek_and_pause
        images = data.vision.ImageRecordDataset(str(path))
        return images.transform(lambda image, label: transform(image.asnumpy(), float(label)))


def _patch_worker_start(hook: Callable[[int], object]) -> None:
    """Gluon has no hook at worker start. The reported workaround wraps its private function."""
    name = "_worker_initializer" if hasattr(dataloader, "_worker_initializer") else "worker_loop"
    original = getattr(dataloader, name)

    def patched(*args: Any, **kwargs: Any) -> Any:
        hook(0)
        return original(*args, **kwargs)

    setattr(dataloader, name, patched)

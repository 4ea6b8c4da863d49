"""A streamed dataset is divided among the workers, and not yielded whole by each."""

from __future__ import annotations

import itertools
import sys
import threading
import time
from typing import Any, Iterator

import numpy as np

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.fixtures.checks import samples_of
from loadercheck.fixtures.datasets import Array
from loadercheck.fixtures.fingerprints import whole
from loadercheck.fixtures.user_dataset import READING_SECONDS, is_indexed, user_dataset
from loadercheck.runtime import cell


class Digests:
    """The stream's first samples, each as its digest and the worker that read it."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def __reduce__(self) -> tuple[Any, ...]:
        return digests_of, (self.stream,)

    def __iter__(self) -> Iterator[Array]:
        deadline = time.monotonic() + READING_SECONDS
        for sample in itertools.islice(self.stream, 256):
            yield np.array([threading.get_native_id(), int(whole(sample)[:12], 16)], np.float64)
            if time.monotonic() > deadline:
                return


def digests_of(stream: Any) -> Any:
    """torch takes only its own subclasses for streams."""
    base = getattr(sys.modules.get("torch.utils.data"), "IterableDataset", object)
    return type("Digests", (Digests, base), {})(stream)


@reproducer(
    report="https://github.com/pytorch/pytorch/issues/30599",
    kind="sharding",
    min_workers=2,
    timeout=120,
    memory="4 GiB",
    remedy="Have __iter__ ask which worker it is in, and yield only that worker's share. "
    "This is the bug of stream_repeated_per_worker.",
)
def dataset_stream_divided(backend: Backend) -> None:
    if is_indexed(user_dataset()):
        raise Unsupported("the dataset has an index, so the loader divides it")
    shares: dict[float, list[float]] = {}
    for worker, digest in samples_of(backend.loader(digests_of(user_dataset()), batch_size=1)):
        shares.setdefault(worker, []).append(digest)
    if not shares:
        raise WrongData("the stream has no samples")
    cell.note(f"Read {sum(map(len, shares.values())):,} samples.")
    for one, other in itertools.combinations(shares.values(), 2):
        if len(set(one)) > 1 and one[: len(other)] == other[: len(one)]:
            raise WrongData(f"duplicated: two workers yield the same first {len(one)} samples")

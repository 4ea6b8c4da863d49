"""A streamed dataset is divided among the workers, and not yielded whole by each."""

from __future__ import annotations

import itertools

from loadercheck import Backend, Unsupported, WrongData, reproducer
from loadercheck.fixtures.stream_digests import digests_by_worker
from loadercheck.fixtures.user_dataset import is_indexed, user_dataset
from loadercheck.runtime import cell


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
    shares = digests_by_worker(backend, user_dataset())
    if not shares:
        raise WrongData("the stream has no samples")
    cell.note(f"Read {sum(map(len, shares.values())):,} samples.")
    for one, other in itertools.combinations(shares.values(), 2):
        if len(set(one)) > 1 and one[: len(other)] == other[: len(one)]:
            raise WrongData(f"duplicated: two workers yield the same first {len(one)} samples")

"""A sample is the same in a worker as in the training process.

Every generator that we can find is seeded alike on both sides. A field that varies even so is
random by some other means, and is left out.
"""

from __future__ import annotations

import functools

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import spans
from loadercheck.runtime import cell
from loadercheck.user.comparing import differences, seeded_share
from loadercheck.user.culprits import explained
from loadercheck.user.jobs import this_job
from loadercheck.user.workers import in_workers, require, without_workers


@reproducer(
    report="https://github.com/apache/mxnet/issues/9974",
    kind="samples",
    min_workers=1,
    timeout=120,
    memory="4 GiB",
    remedy="Make a sample depend on its index alone. If workers share an open file, as in "
    "recordio_in_workers, open it in each worker.",
)
def dataset_same_with_workers(backend: Backend) -> None:
    require(this_job().indexed)
    shares = in_workers(backend, functools.partial(seeded_share, backend.workers))
    there = dict(pair for share in shares for pair in share)
    count, wrong, random = without_workers(backend, functools.partial(differences, there))
    cell.note(f"Compared {count:,} of {len(this_job().dataset):,} samples.")
    if random:
        cell.note(f"Not checked: {', '.join(sorted(random))}, which no seed holds still.")
    if wrong:
        fields = ", ".join(sorted(set().union(*wrong.values())))
        what = f"{len(wrong)} samples differ in workers: {spans(wrong)}; in {fields}"
        fix = "Make a sample depend on its index alone, and not on earlier reads or the process."
        raise WrongData(explained(what, fix=fix))

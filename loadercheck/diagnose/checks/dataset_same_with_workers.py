"""A sample is the same in a worker as in the training process.

Every generator that we can find is seeded alike on both sides. A field that varies even so is
random by some other means, and is left out.
"""

from __future__ import annotations

import functools

from loadercheck import Backend, WrongData
from loadercheck.fixtures.checks import spans
from loadercheck.runtime import cell

from ..declare import dataset_check
from ..probes.comparing import differences, seeded_share
from ..probes.culprits import explained
from ..probes.jobs import this_job
from ..probes.workers import in_workers, without_workers


@dataset_check(
    topic="samples in workers",
    turn=70,
    applies=lambda split: split.indexed,
    report="https://github.com/apache/mxnet/issues/9974",
    kind="samples",
    min_workers=1,
    remedy="Make a sample depend on its index alone. If workers share an open file, as in "
    "recordio_in_workers, open it in each worker.",
)
def dataset_same_with_workers(backend: Backend) -> None:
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

"""A forked child that changes its copy of a batch leaves the parent's as it was.

After a fork, memory is copied when it is written to. A batch that arrived in shared memory is the
exception, so a child that normalises it in place, to plot or to save it, does so for the parent.
"""

import os

from loadercheck import Backend, WrongData, reproducer
from loadercheck.fixtures.checks import as_array, assert_each_once
from loadercheck.fixtures.datasets import Numbered


@reproducer(
    kind="sharing",
    min_workers=1,
    timeout=30,
    memory="150 MiB",
    remedy="Copy a batch before a child process changes it.",
)
def forked_child_overwrites_batch(backend: Backend) -> None:
    dataset = Numbered(16, width=8192)  # Small batches are seldom shared.
    batches = [as_array(batch) for batch in backend.loader(dataset, batch_size=4)]
    assert_each_once(batches, dataset)
    child = os.fork()
    if not child:
        try:
            for batch in batches:
                if batch.flags.writeable:
                    batch.fill(-1)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    changed = sum(bool((batch == -1).any()) for batch in batches)
    if changed:
        raise WrongData(f"the child overwrote {changed} of the parent's {len(batches)} batches")

"""An error while a worker starts reaches the caller.

A workaround wrapped Gluon's worker function to reopen a record file. Run twice in a notebook, the
wrapper saved itself as the original and recursed. That much is the user's mistake. But the
worker died, and the parent waited for it forever.
"""

from loadercheck import Backend, Unsupported, WrongError, reproducer
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.faults import healthy_epoch
from loadercheck.fixtures.sync import Flag
from loadercheck.runtime import cell


class PatchedTwice:
    def __init__(self, most_starts: int) -> None:
        self.called, self.starts = Flag(), [Flag() for _ in range(most_starts)]
        self.original = self.wrapper  # What the second run of the notebook's cell saved.

    def __call__(self, worker_id: int) -> None:
        self.called.set()
        # A pool that replaces such workers without end would spin until the timeout.
        if not any(start.set() for start in self.starts):
            cell.note(f"{len(self.starts)} workers failed to start, and the caller still waits")
            Flag().wait()
        self.wrapper(worker_id)

    def wrapper(self, worker_id: int) -> None:
        self.original(worker_id)


@reproducer(
    report=(
        "https://github.com/apache/mxnet/issues/9974",
        "https://github.com/python/cpython/issues/87472",
    ),
    kind="errors",
    min_workers=1,
    timeout=10,
    memory="200 MiB",
)
def recursion_on_reinit(backend: Backend) -> None:
    healthy_epoch(backend, worker_init_fn=int)
    hook = PatchedTwice(most_starts=20 * backend.workers)
    try:
        list(backend.loader(Numbered(32), batch_size=4, worker_init_fn=hook))
    except Exception:
        if not hook.called.is_set():
            raise
        return
    if not hook.called.is_set():
        raise Unsupported("the hook at worker start was never called", lacks="worker_init_fn")
    raise WrongError("a worker's RecursionError at start was swallowed: the epoch ended normally")

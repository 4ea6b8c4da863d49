"""Workers use no open file or connection of the training process.

Whether two reads collide is luck. That a worker's read moves the parent's offset, or writes to the
parent's connection, is not.
"""

from __future__ import annotations

import functools
import os

from loadercheck import Backend, WrongData
from loadercheck.runtime import cell

from ..declare import dataset_check
from ..probes import handles
from ..probes.culprits import explained
from ..probes.workers import in_workers

FIX = """Open it at the first read in each process, and not in the constructor.
if getattr(self, "pid", None) != os.getpid():
    self.pid, self.handle = os.getpid(), ...  # Open it here."""


@dataset_check(
    topic="shared handles",
    turn=10,
    like="recordio_in_workers",
    one_reader=True,
    hides=lambda later: not later.one_reader,
    as_obstacle="the workers share a handle",
    report=(
        "https://github.com/apache/mxnet/issues/9974",
        "https://github.com/numpy/numpy/issues/18124",
        "https://github.com/pytorch/pytorch/issues/11887",
    ),
    kind="sharing",
    min_workers=1,
    remedy="Open the file in each worker, at its first read there, and not in the constructor. "
    "This is the bug of recordio_in_workers.",
)
def dataset_shares_no_offset(backend: Backend) -> None:
    files, sockets = handles.readable_files(), handles.connections()
    if backend.start_method != "fork":
        sockets = {}  # A worker that was not forked has other things under these numbers.
    task = functools.partial(handles.used_by_reading, os.getpid(), list(files), list(sockets))
    # One reader, so that the finding is not buried under a collision's own error.
    [used] = in_workers(backend, task, count=1)
    culprit = ", ".join(holder for _, holder in used if holder)
    if peers := ", ".join(sockets[one] for one, _ in used if one in sockets):
        what = f"a connection is shared: a worker wrote to its parent's socket to {peers}"
        evidence = "workers that do so at once get each other's replies, or wait for ever"
        raise WrongData(explained(what, evidence, culprit, FIX))
    if names := ", ".join(files[one] for one, _ in used):
        what = f"a file handle is shared: a worker's read moved the offset in {names}"
        evidence = "workers that do so at once read from each other's places"
        raise WrongData(explained(what, evidence, culprit, FIX))
    if files and backend.start_method == "fork":
        cell.note(
            f"Advice: workers inherit the open {', '.join(sorted(set(files.values())))}. No read "
            "moved its offset, but SQLite, LMDB and HDF5 promise nothing of a handle across a fork."
        )

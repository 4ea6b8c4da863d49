"""Epochs close their descriptors in a process that ignores SIGCHLD.

Some launchers leave that setting to the programs that they start. The kernel then keeps no exit
status, so multiprocessing takes each ended worker to be alive, and keeps its pipes open.
"""

import signal

from loadercheck import Backend, reproducer
from loadercheck.fixtures.leaks import assert_epochs_leave_nothing
from loadercheck.fixtures.readings import DESCRIPTORS


@reproducer(
    kind="leaks",
    min_workers=1,
    timeout=60,
    memory="150 MiB",
    remedy="Call signal.signal(signal.SIGCHLD, signal.SIG_DFL) when the program starts.",
)
def ignored_sigchld_leaks(backend: Backend) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    assert_epochs_leave_nothing(backend, [DESCRIPTORS])

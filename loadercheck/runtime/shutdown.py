"""Ending a process that built a user's objects as their own script would end.

An HDF5 file that is open for appending cannot be opened again unless it was closed. So such a
process is asked to leave through the interpreter's shutdown, and is killed only if that hangs.
"""

from __future__ import annotations

import atexit
import ctypes
import gc
import os
import signal
import sys

_builder = 0  # The pid of the process that listens. Its forked workers inherit the handler.
_leaving = False


def request_signal() -> int:
    """Not SIGINT or SIGTERM, whose handlers are the user's and may overwrite a checkpoint."""
    return signal.SIGRTMIN + 8


def listen() -> None:
    """From now on, the request unwinds this process as Ctrl-C does."""
    global _builder
    _builder = os.getpid()
    signal.signal(request_signal(), _unwind)
    atexit.register(gc.unfreeze)  # A frozen object that is part of a cycle is never finalized.


def _unwind(number: int, frame: object) -> None:
    global _leaving
    if os.getpid() == _builder and not _leaving:
        _leaving = True
        raise KeyboardInterrupt


def raise_if_requested() -> None:
    """For after code that catches every exception."""
    if _leaving:
        raise KeyboardInterrupt


def begin() -> None:
    """This process is on its way out. A request would now only cut its clean-up short."""
    signal.signal(request_signal(), signal.SIG_IGN)


def exit_forked_process() -> None:
    """Shut the interpreter down, without unwinding the frames that came from the parent."""
    begin()
    try:
        distributed = sys.modules.get("torch.distributed")
        if distributed and distributed.is_initialized():
            distributed.destroy_process_group()  # Or gloo's threads can abort the shutdown.
    finally:
        ctypes.pythonapi.Py_Exit(0)

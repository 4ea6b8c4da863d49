"""Ways for a cell to go wrong. Each notes the processes and files that it makes in $TRACES."""

import atexit
import ctypes
import os
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path


def leave_traces():
    """A temporary file, a shared-memory file and a daemon, for the harness to clear away."""
    tempfile.mkstemp()
    trace(tempfile.mkstemp(dir="/dev/shm")[1])
    daemonise()


def trace(what=None):
    with (Path(os.environ["TRACES"])).open("a") as file:
        print(what or os.getpid(), file=file)


def daemonise(backend=None):
    started, told = os.pipe()
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            trace()
            os.write(told, b".")
            signal.pause()
        os._exit(0)
    os.wait()
    os.read(started, 1)
    trace()


def native_deadlock(backend):
    leave_traces()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    libc, mutex = ctypes.PyDLL(None), ctypes.create_string_buffer(64)  # PyDLL keeps the GIL.
    libc.pthread_mutex_lock(mutex)
    libc.pthread_mutex_lock(mutex)


def busy_loop(backend):
    leave_traces()
    while True:
        pass


def stay(backend):
    leave_traces()
    trace("staying")
    while True:
        os.utime(Path(os.environ["LOADERCHECK_CELL"], "heartbeat"))
        time.sleep(0.1)


def allocate_in_a_child(backend):
    leave_traces()
    if os.fork() == 0:
        trace()
        hoard = []
        while True:
            hoard.append(b"x" * 2**20)
    os.wait()


def fill_shared_memory(backend):
    leave_traces()
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
        while True:
            file.write(bytes(2**20))


def segfault(backend):
    leave_traces()
    ctypes.string_at(0)


def exit_half_way(backend):
    leave_traces()
    os._exit(0)


def flood(backend):
    trace()
    os.write(1, b"the head \x1b[2J")
    for _ in range(300):
        sys.stdout.buffer.write(b"\xff\x00" * 2**19)
    print("the tail")
    raise ValueError("after the flood")


def hang_at_exit(backend):
    leave_traces()
    atexit.register(threading.Event().wait)


def leave_shared_memory(backend):
    trace(tempfile.mkstemp(dir="/dev/shm")[1])


def raise_in_finalizer(backend):
    class Doomed:
        def __del__(self):
            raise KeyError("in a finalizer")

    trace()
    Doomed()


def raise_in_thread(backend):
    trace()
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    thread.join()


def import_what_is_missing(backend):
    trace()
    import no_such_package  # noqa: F401


def nothing(backend):
    trace()

"""Things that go wrong in a worker."""

import ctypes
import json
import os
import resource
import signal
import sys
import threading
from functools import partial

from observe import wait_until
from specimens import throw


class TwoArguments(Exception):
    def __init__(self, path, line):
        super().__init__(f"{path}:{line}")
        self.line = line


class Decorated(Exception):
    """Unpickling would decorate its message a second time."""

    def __init__(self, name):
        super().__init__(f"cannot read {name}")


class HoldsLock(Exception):
    def __init__(self):
        super().__init__("locked")
        self.lock = threading.Lock()


class Unprintable(Exception):
    def __str__(self):
        raise ValueError


class WillNotLoad:
    def __reduce__(self):
        return throw, (ValueError, "will not load")


def raise_local():
    class Local(LookupError):
        pass

    raise Local("defined in a function")


def raise_chained():
    try:
        {}["inner"]
    except KeyError as error:
        raise ValueError("outer") from error


def segfault():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGSEGV, signal.SIG_DFL)  # pytest's handler would print a stack.
    ctypes.string_at(0)


def kill_self(number):
    os.kill(os.getpid(), number)


def die_leaving_a_child(log):
    """The child keeps the worker's socket open, so the parent sees no end of file."""
    child = os.fork()
    while not child:
        signal.pause()
    log.add(child)
    kill_self(signal.SIGKILL)


def fail_to_start(gate, log, worker_id):
    wait_until(gate.exists)
    log.add(os.getpid())
    raise TwoArguments("start", worker_id)


def recurse(worker_id):
    recurse(worker_id)


EXCEPTIONS = {
    "plain": partial(throw, ValueError, "bad sample"),
    "key": partial(throw, KeyError, "label"),
    "index": partial(throw, IndexError, "not the end"),
    "end of file": partial(throw, EOFError, "not the parent's"),
    "connection": partial(throw, BrokenPipeError, 32, "not the parent's"),
    "file": partial(throw, FileNotFoundError, 2, "No such file", "cat.jpg"),
    "unicode": partial(b"\xff".decode, "utf-8"),
    "json": partial(json.loads, "{"),
    "two arguments": partial(throw, TwoArguments, "labels.csv", 7),
    "decorated": partial(throw, Decorated, "cat.jpg"),
    "holds a lock": partial(throw, HoldsLock),
    "argument will not load": partial(throw, ValueError, WillNotLoad),
    "local class": raise_local,
    "chained": raise_chained,
    "long": partial(throw, ValueError, "x" * 300_000),
}
OTHERS = {
    "stop": partial(throw, StopIteration),
    "exit": partial(sys.exit, 0),
    "unprintable": partial(throw, Unprintable),
    "will not pickle": threading.Lock,
    "will not load": WillNotLoad,
    "fine": partial(str, "fine"),
}
MISHAPS = {**EXCEPTIONS, **OTHERS}


def suffer(name):
    return MISHAPS[name]()

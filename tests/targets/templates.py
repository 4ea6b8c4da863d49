"""An adapter whose import does what $ON_IMPORT names, and cells that look at what they inherit."""

import gc
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import threading
from pathlib import Path

import misbehaviour
import numpy as np

from loadercheck import Backend
from loadercheck.runtime import cell

IMPORTED_BY, SETTINGS = os.getpid(), Path.home() / "settings"
SETTINGS.write_text("as imported")
np.random.random()
kept = {
    "nothing": lambda: None,
    "a thread": lambda: threading.Thread(target=signal.pause, daemon=True).start(),
    "a pipe": os.pipe,
    "a lock": multiprocessing.Lock,
    "a process": lambda: multiprocessing.Process(target=signal.pause, daemon=True).start(),
    "a printed error": lambda: print("Exception ignored in: an import", file=sys.stderr),
    "an error": lambda: 1 / 0,
    "a table": lambda: bytearray(b"x" * (200 << 20)),
}[os.getenv("ON_IMPORT", "nothing")]()


class Adapter(Backend):
    shares_imports = "SHARES_IMPORTS" in os.environ


def look_around(backend):
    found = [*os.listdir(tempfile.gettempdir()), *os.listdir(), SETTINGS.read_text()]
    for fact in (IMPORTED_BY, found, random.random(), np.random.random()):
        cell.note(str(fact))


def make_a_mess(backend):
    look_around(backend)
    SETTINGS.write_text("changed")
    Path("folder").mkdir()
    misbehaviour.leave_traces()
    raise ValueError("in the middle of the mess")


def leave_a_finalizer(backend):
    class Doomed:
        def __del__(self):
            raise KeyError("at exit")

    vars(sys.modules["__main__"])["held"] = Doomed()


def write_to_the_table(backend):
    np.frombuffer(kept, np.uint8)[: len(kept) // 2] = 0
    gc.collect()
    cell.progress()
    threading.Event().wait(1.5)  # For the supervisor to take a reading.

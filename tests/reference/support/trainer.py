"""A program that is stopped from outside, or ends, while its workers are in a given state."""

import ctypes
import os
import signal
import sys
from pathlib import Path

from observe import Log, wait_until
from specimens import Calls, image, stall

from loadercheck.loaders.reference import Loader


def hold_the_gil(log, _):
    log.add(os.getpid())
    while True:
        ctypes.PyDLL(None).pause()


def large(log, index):
    log.add(os.getpid())
    return image(index).repeat(32)


def main(method, ending, path):
    # A program that a shell runs in the background starts with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    log = Log(Path(path))
    options = {"num_workers": 2, "multiprocessing_context": method, "persistent_workers": True}
    stuck = iter(Loader(Calls(99, hold_the_gil, log), **options))
    queued = iter(Loader(Calls(99, large, log), **options))
    batch = next(queued)
    wait_until(lambda: len(set(log.read())) == 4)
    if ending == "exit":
        return stuck, queued, batch
    try:
        print("ready", flush=True)
        return next(stuck) if ending == "interrupt" else stall()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    kept_until_exit = main(*sys.argv[1:])

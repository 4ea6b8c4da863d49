"""A program that is stopped from outside, or ends, while its workers are in a given state."""

import ctypes
import os
import signal
import sys
from pathlib import Path

from observe import Log, wait_until
from specimens import Calls, image

from loadercheck.loaders.reference import Loader


def sample(log, index):
    log.add(os.getpid())
    while index % 2:
        ctypes.PyDLL(None).pause()  # This holds the GIL, as native code may.
    return image(index).repeat(32)


def main(method, ending, path):
    # A program that a shell runs in the background starts with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    log = Log(Path(path))
    options = {"num_workers": 2, "multiprocessing_context": method, "persistent_workers": True}
    batches = iter(Loader(Calls(99, sample, log), **options))
    batch = next(batches)
    wait_until(lambda: len(log.read()) == 4)
    if ending == "exit":
        return batches, batch
    try:
        print("ready", flush=True)
        return next(batches)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    kept_until_exit = main(*sys.argv[1:])

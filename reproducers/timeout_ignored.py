"""With `timeout`, a sample that never returns becomes an error.

A read from a dead network mount blocks forever. Gluon's loader had no way to stop waiting.
"""

import time
from functools import partial

import numpy as np

from loadercheck import Backend, reproducer
from loadercheck.fixtures.checks import samples_of, wrong_count
from loadercheck.fixtures.datasets import Array
from loadercheck.fixtures.faults import Failing, healthy_epoch
from loadercheck.fixtures.sync import Flag
from loadercheck.verdicts import SetupError


def read_from_a_dead_mount(released: Flag, timeout: float) -> Array:
    released.wait(timeout)  # So far the loader is right to wait, and this counts as progress.
    released.wait()
    return np.zeros(4)


@reproducer(
    report="https://github.com/apache/mxnet/pull/16114",
    kind="errors",
    min_workers=1,
    kills=True,
    timeout=20,
    memory="100 MiB",
)
def timeout_ignored(backend: Backend) -> None:
    healthy_epoch(backend)
    # A timeout that runs out while the workers are starting is right too, and shows nothing.
    for timeout in (1, 4, 16):
        released = Flag()
        dataset = Failing(partial(read_from_a_dead_mount, released, timeout))
        started = time.monotonic()
        loader = backend.loader(dataset, batch_size=4, timeout=timeout)
        try:
            count = len(samples_of(loader))
        except Exception:
            if time.monotonic() - started < timeout:
                raise
        else:
            text = f"the epoch ended with no error after {count} of 64 samples"
            raise wrong_count(text, count, 64, kind="error_swallowed")
        finally:
            released.set()  # A thread cannot be killed, and has to be let go.
        if dataset.reached.is_set():
            return
    raise SetupError("each timeout ran out before the loader had come to the stuck sample")

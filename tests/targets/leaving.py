"""Loops that end before their epoch does."""

import gc

import numpy as np


def amid_large_batches(backend):
    # A batch is far larger than a pipe, so some worker is nearly always sending one.
    loader = backend.loader([np.zeros(1 << 16)] * 64, batch_size=4)
    for _ in range(30):
        assert next(iter(loader)).shape == (4, 1 << 16)
        gc.collect()  # A terminated pool keeps its undelivered batches in a cycle.

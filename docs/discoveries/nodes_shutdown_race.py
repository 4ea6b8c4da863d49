"""Leaving a ParallelMapper of processes early can crash its sorting thread."""

import threading

import torch
from torchdata import nodes

if __name__ == "__main__":
    crashes = []
    threading.excepthook = lambda error: crashes.append(error.exc_type.__name__)
    mapper = nodes.ParallelMapper(
        nodes.IterableWrapper(range(1, 100)), torch.zeros, 2, method="process"
    )
    for _ in range(40):
        mapper.reset()
        next(mapper)
    assert not crashes, f"threads that crashed in 40 early exits: {crashes}"

"""Ctrl-C can end a program that the dataset runs, such as ffmpeg.

Workers often ignore SIGINT, to leave it to the training script. A program inherits that, and so
goes on after the job has ended.
"""

import signal
import subprocess
from typing import Any

from loadercheck import Backend, Orphan, reproducer
from loadercheck.fixtures.checks import assert_each_once
from loadercheck.fixtures.datasets import Array, Numbered
from loadercheck.fixtures.sync import Flag


class RunsAProgram(Numbered):
    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.survived = Flag()

    def __getitem__(self, index: Any) -> Array:
        # If the signal does not end it, the end of its input does.
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as program:
            program.send_signal(signal.SIGINT)
        if program.returncode == 0:
            self.survived.set()
        return super().__getitem__(index)


@reproducer(kind="lifetime", min_workers=1, timeout=30, memory="150 MiB")
def ctrl_c_spares_subprocess(backend: Backend) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # As in a terminal.
    dataset = RunsAProgram(4)
    assert_each_once(backend.loader(dataset, batch_size=1), dataset)
    if dataset.survived.is_set():
        raise Orphan("a program that the dataset started survived SIGINT")

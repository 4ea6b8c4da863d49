"""Ctrl-C ends a training script and its workers, and no worker prints a traceback.

A terminal signals the whole process group. Workers that do not expect it each print their own
KeyboardInterrupt, and the parent may then report their deaths as a crash.
"""

import os

from loadercheck import Backend, WrongError, reproducer
from loadercheck.fixtures.checks import take
from loadercheck.fixtures.datasets import Numbered
from loadercheck.fixtures.sync import await_quiet
from loadercheck.fixtures.trainer import Trainer, wait_here
from loadercheck.runtime import procfs


def train(backend: Backend) -> None:
    dataset = Numbered(64 * backend.workers)
    batches = iter(backend.loader(dataset, batch_size=4))
    try:
        # Enough of them for every worker to have started.
        take(batches, 4 * backend.workers)
        wait_here()
    except KeyboardInterrupt:
        # Stay until each worker has met the signal, which leaving at once would cut short.
        await_quiet(procfs.workers_below(os.getpid()))


def assert_no_traceback(trainer: Trainer) -> None:
    output = trainer.output()
    if "Traceback" in output:
        text = f"Ctrl-C was handled, yet tracebacks were printed:\n\n{output}"
        # Several workers print at once, so their tracebacks cannot be read line by line.
        error = "KeyboardInterrupt" if "KeyboardInterrupt" in output else "another"
        raise WrongError(text, kind="tracebacks", error=error, message="", frame="")


@reproducer(
    report="https://github.com/pytorch/pytorch/pull/11718",
    kind="lifetime",
    min_workers=1,
    kills=True,
    timeout=30,
    memory="150 MiB",
)
def ctrl_c(backend: Backend) -> None:
    trainer = Trainer(train)
    await_quiet(trainer.workers)
    trainer.press_ctrl_c()
    # Look before waiting for the end: a worker that dies of the signal may, by chance, take a
    # queue's lock with it, and then the script never ends.
    await_quiet(trainer.workers)
    assert_no_traceback(trainer)
    trainer.wait()
    trainer.assert_no_orphans()
    assert_no_traceback(trainer)

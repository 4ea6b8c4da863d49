"""Each fixture that the guide lists does its job."""

import random

from loadercheck import Backend, reproducer
from loadercheck.fixtures import budget, checks, draws, epochs, faults, leaks, sync, trainer
from loadercheck.fixtures.datasets import Numbered, Stream


def fail():
    raise ValueError("a bad sample")


def draw():
    return random.random()


def train(backend):
    batches = iter(backend.loader(Numbered(64), batch_size=4))
    next(batches)
    trainer.wait_here()


@reproducer(kind="errors", min_workers=2, kills=True, timeout=60, memory="300 MiB")
def every_fixture(backend: Backend) -> None:
    dataset = Numbered(32)
    for loader in epochs.plain_and_persistent(backend, dataset, batch_size=4):
        budget.allow_for_live_workers()
        checks.assert_in_order(epochs.epoch(backend, loader, 0), dataset)
    del loader
    checks.assert_each_once(backend.stream(Stream(dataset), batch_size=4), dataset)
    seen, _, rest = epochs.interrupted(backend, dataset, after=2, batch_size=4)
    checks.assert_numbers(seen + checks.numbers_of(rest, dataset), range(32))
    drawing = draws.Drawing(32, draw, sync.Meeting())
    draws.assert_distinct(draws.draws_of(backend.loader(drawing, batch_size=4), drawing), "at all")
    leaks.assert_no_growth(lambda: list(backend.loader(dataset, batch_size=4)), batches=8)
    script = trainer.Trainer(train)
    script.kill()
    script.wait()
    script.assert_no_orphans()
    failing = faults.Failing(fail)
    error = faults.error_from(backend.loader(failing, batch_size=4), failing)
    faults.assert_mentions(error, "a bad sample", "its message")

"""A stream that shuffles has a new order in each epoch."""

from __future__ import annotations

from itertools import islice
from typing import Any

from loadercheck import Backend, WrongData
from loadercheck.fixtures.scenarios.rules import ENOUGH_TO_SHUFFLE
from loadercheck.runtime import cell

from ..declare import dataset_check
from ..probes.culprits import explained, inner_streams
from ..probes.fingerprints import whole
from ..probes.jobs import this_job
from ..probes.reader import Reader, for_a_while
from ..probes.samplers import shuffles
from ..probes.workers import epochs_in_workers, in_workers

PASS_ON = """Pass the epoch on, and call dataset.set_epoch(epoch) before each.
def set_epoch(self, epoch):
    self.{attribute}.set_epoch(epoch)"""
RESEED = """Seed the shuffle with a number that all workers share, and that changes with the epoch.
info = torch.utils.data.get_worker_info()
seed = info.seed - info.id if info else torch.randint(2**62, ()).item()"""


def _start(stream: Any) -> list[str]:
    return [whole(sample) for sample in for_a_while(islice(stream, 128), 1)]


def _first_rows(reader: Reader, number: int) -> list[str]:
    return _start(reader.samples())


def _never_told(reader: Reader, number: int) -> str:
    """The inner stream that shuffles, and that would change its order if it knew the epoch."""
    for path, inner in inner_streams(reader):
        if hasattr(inner, "set_epoch") and _shuffles(inner):
            before, epoch = _start(reader.samples()), int(getattr(inner, "epoch", 0))
            inner.set_epoch(epoch + 1)
            changed = before != _start(reader.samples())
            inner.set_epoch(epoch)  # It may be in memory that the parent shares.
            if changed:
                return path
    return ""


def _shuffles(stream: Any) -> bool:
    """A Hugging Face stream has no code of its own: it is a chain of steps."""
    step = getattr(stream, "_ex_iterable", None)
    while step is not None and "Shuffled" not in type(step).__name__:
        step = getattr(step, "ex_iterable", None)
    return step is not None or shuffles(stream)


@dataset_check(
    topic="the stream's order",
    turn=45,
    like="shuffle_repeats_each_epoch",
    applies=lambda split: not split.indexed,
    kind="randomness",
    remedy="Let the seed of the shuffle change with the epoch.",
)
def dataset_stream_reshuffles(backend: Backend) -> None:
    stream = this_job().dataset
    first, second = epochs_in_workers(backend, _first_rows, 2)
    same = all(rows[: len(later)] == later[: len(rows)] for rows, later in zip(first, second))
    if not same or len(set(first[0])) < ENOUGH_TO_SHUFFLE:
        return
    what = "the stream shuffles every epoch into the same order"
    if untold := in_workers(backend, _never_told)[0]:
        evidence = "the order changes if its set_epoch is called, which the dataset does not do"
        fix = PASS_ON.format(attribute=untold.partition(".")[2])
        raise WrongData(explained(what, evidence, untold, fix))
    if shuffles(stream):
        raise WrongData(explained(what, "", f"{type(stream).__name__}.__iter__", RESEED))
    cell.note("The stream has one order, and we saw no shuffle in it.")

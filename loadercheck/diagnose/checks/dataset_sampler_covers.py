"""The loader's sampler asks for each sample once, in a new order if it shuffles.

A sampler may rightly oversample, draw with replacement, or be given a subset. Those are advice.
"""

from __future__ import annotations

from typing import Any

from loadercheck import Backend, Unsupported, WrongData
from loadercheck.fixtures.checks import spans
from loadercheck.fixtures.scenarios.rules import ENOUGH_TO_SHUFFLE, difference
from loadercheck.runtime import cell

from ..declare import dataset_check
from ..probes.culprits import explained, is_own
from ..probes.jobs import this_job
from ..probes.samplers import epoch_of, sampler_of, shuffles

RESEED = """Let the seed change with the epoch, and call set_epoch before each.
rng = np.random.default_rng([self.seed, self.epoch])"""


def _unreachable(dataset: Any, sampler: Any, order: list[int], next_order: list[int]) -> set[int]:
    """The samples that the user's own sampler always leaves out, though it was not told to."""
    told = hasattr(sampler, "indices") or getattr(sampler, "drop_last", False)
    one_pass = sorted(order) == sorted(next_order) == sorted(set(order))
    if told or not one_pass or not is_own(sampler):
        return set()
    return set(range(len(dataset))) - set(order)


@dataset_check(
    topic="the sampler",
    turn=60,
    applies=lambda split: split.indexed and split.workers is not None,
    report="https://github.com/webdataset/webdataset/issues/172",
    kind="samples",
    remedy="See shuffle_repeats_each_epoch and later_epochs_empty.",
)
def dataset_sampler_covers(backend: Backend) -> None:
    job = this_job()
    name, sampler = sampler_of(job.loader)
    first, second = (epoch_of(sampler, number) for number in range(2))
    if first is None or second is None:
        raise Unsupported("the sampler has no end within reach, or its keys are not indices")

    def wrong(what: str, fix: str) -> WrongData:
        return WrongData(explained(what, "", f"loader.{name} ({type(sampler).__name__})", fix))

    (order, items), (next_order, next_items) = first, second
    if not next_order:
        raise wrong("the sampler is empty after its first epoch", "Start afresh in each __iter__.")
    if hasattr(sampler, "__len__") and items == next_items != len(sampler):
        what = f"len() of the sampler is {len(sampler):,}, and it yields {items:,}"
        raise wrong(what, "Return from __len__ what __iter__ yields: schedules count on it.")
    if (
        order == next_order != sorted(order)
        and len(order) >= ENOUGH_TO_SHUFFLE
        and shuffles(sampler)
    ):
        raise wrong(f"the sampler shuffles every epoch into one order: {order[:6]} ...", RESEED)
    missed = difference(order, range(len(job.dataset)))
    slipped = "lost" in missed and "repeated" in missed and sorted(order) == sorted(next_order)
    if slipped or "unexpected" in missed:
        raise wrong(f"every epoch has {missed}", "Yield each index of the dataset once.")
    if unreachable := _unreachable(job.dataset, sampler, order, next_order):
        what = f"no epoch reaches {len(unreachable):,} of {len(job.dataset):,} samples"
        raise wrong(f"{what}: {spans(unreachable)}", "")
    if missed:
        cell.note(f"Advice: an epoch of the sampler has {missed}. Make sure that you mean it to.")
    if hasattr(sampler, "set_epoch") and order != next_order and not job.in_framework:
        cell.note(
            f"Advice: call loader.{name}.set_epoch(epoch) in your loop, or the order repeats."
        )

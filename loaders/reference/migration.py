"""Finish an epoch that an earlier release began, with the samples that it would have given.

Version 1 of the state was written by 75b74de and 1b3ca64. Its epoch runs as a job of its own, made
of the parts below. The next epoch follows today's rules.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations, count, islice
from typing import Any, Iterator, Mapping

from . import arguments as check
from . import ranks
from .generators import Named
from .job import Job, Kind, Task
from .ranks import Step
from .seeding import Seeder


def upgrade(state: Mapping[str, Any], job: Job) -> dict[str, Any]:
    """Return a state of version 1 as one of version 2, for the loader that has `job`."""
    # 75b74de wrote none of these three keys.
    delivered = state.get("legacy_batch", state["batch"])
    keeps = check.flag("the state's keep_seeded", state.get("keep_seeded"))
    # Only among shards did the rank say whose samples had been counted.
    rank = state.get("rank", -1) if job.kind is Kind.SHARDED and job.world_size > 1 else None
    old = {"unsplit": delivered, "reseeded": [] if keeps else None}
    if keeps and state["checksum"] is not None:
        old["reseeded"] = _find_reseeded(state, replace(job, rank=rank or 0), old)
    seeded = job.seeded or (job.kind is not Kind.MAP and delivered is None and not keeps)
    return dict(state, rank=rank, seeded=seeded, first_epoch=0, starts=[], migrated=old)


def old_job(job: Job, old: Mapping[str, Any]) -> Job:
    changes: dict[str, Any] = {
        "seeder_class": partial(_OldSeeder, old["reseeded"], hasattr(job.dataset, "set_epoch")),
        "stream_generators": "reseed" if job.kind is Kind.MAP else "keep",
    }
    if job.uneven == "raise" and ranks.process_group()[1] == 1:
        changes["uneven"] = "warn"
    if old["unsplit"] is not None:
        changes["split"] = partial(_split, check.integer("legacy_batch", old["unsplit"], 0))
    return replace(job, seeds_sampler=job.seeded, reads_twice=False, share=job.rank, **changes)


def _split(delivered: int, ending: list[Step], full_steps: int) -> list[Step]:
    """75b74de split no batch. One that it delivered stays whole, and no sample changes ranks."""
    own = all(len(ending[0][rank]) > 1 for rank, batch in enumerate(ending[-1]) if not batch)
    splits = own and delivered < full_steps
    return ranks.split_last_batches(ending, full_steps) if splits else ending


class _OldSeeder(Seeder):
    """Every step was seeded, apart from the held generators that are not in `reseeded`."""

    def __init__(self, reseeded: Any, told_epoch: bool, *owners: object, **_: object) -> None:
        super().__init__(*owners)  # No module's generator was found.
        self.names = set() if reseeded is None else self.held.keys() - set(reseeded)
        self.told_epoch = told_epoch

    def fill_torch_state(self, generator: Any, key: bytes) -> None:
        """torch's generator had 32 bits of the key."""

    def start(self, key: Any, kept: Named, epoch: int) -> None:
        self.key_of, self.spared = key, self.names & kept.keys()
        self.seed(key("start"))
        self.restart({name: kept[name] for name in self.spared}, 0 if self.told_epoch else epoch)

    def each_step(self, steps: Iterator[Any]) -> Iterator[Any]:
        return (step for _, step in zip(map(self.seed, map(self.key_of, count())), steps))


def _find_reseeded(state: Mapping[str, Any], job: Job, old: dict[str, Any]) -> list[Any]:
    """1b3ca64 did not save which generators it reseeded. Find those that give its checksum."""
    held, last = Seeder(job.dataset).held, state["batch"] - 1
    task = Task(0, state["seed"], state["epoch"], last, (), last % (job.num_workers or 1), True)
    subsets = (names for size in range(len(held) + 1) for names in combinations(held, size))
    for reseeded in [*islice(subsets, 63), tuple(held)] if held else ():
        with suppress(Exception):  # The replay that follows in earnest will report it.
            trial = replace(job, dataset=ranks.stand_in(job.dataset, held.values()))
            fetcher = job.fetcher_class(old_job(trial, {**old, "reseeded": reseeded}), task.worker)
            if fetcher.fetch_here(task)[1].checksum == state["checksum"]:
                return list(reseeded)
    return []

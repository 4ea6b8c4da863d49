"""The loader: its arguments, its epochs and its saved state."""

from __future__ import annotations

import os
import weakref
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter
from typing import Any, Callable, Iterable

from . import arguments as check
from . import lightning, migration, ranks
from .collate import default_collate
from .errors import Courier
from .fetch import Fetcher
from .generators import Places
from .iterator import LoaderIterator
from .job import Job, Kind, Position
from .order import Order, checksum
from .roster import Roster
from .seeding import Seeder
from .team import Team
from .worker import Worker

STATE_VERSION = 2
_RULES = (None, "keep", "reseed")
# The newest epoch of the loaders that had no seed, for one that is built to replace them.
_latest: dict[object, Position] = {}


class Loader:
    """Batches from a dataset, loaded by `num_workers` processes.

    The arguments that it shares with torch's DataLoader mean the same. `seed` decides the order
    and every random draw, at any worker count. `rank` and `world_size` select one of several
    disjoint shares, and `uneven` says what to do if those cannot have the same number of batches.
    Each `iter()` starts the next epoch.
    """

    # Each of these has one job, and a subclass may replace it.
    order_class = Order
    iterator_class = LoaderIterator
    roster_class = Roster
    team_class = Team
    worker_class = Worker
    fetcher_class = Fetcher
    seeder_class = Seeder
    courier_class = Courier

    dataset = property(attrgetter("_job.dataset"))
    batch_size = property(attrgetter("_job.batch_size"))
    num_workers = property(attrgetter("_job.num_workers"))
    sampler = property(attrgetter("_order.sampler"))
    batch_sampler = property(attrgetter("_order.batch_sampler"))
    seed = property(attrgetter("_next.seed"))

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = False,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Iterable[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        *,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        multiprocessing_context: Any = None,
        seed: int | None = None,
        rank: int = 0,
        world_size: int | None = None,
        uneven: str = "raise",
        check_ranks: bool = True,
        stream_generators: str | None = None,
    ) -> None:
        if batch_size is not None:
            batch_size = check.integer("batch_size", batch_size, 1)
        shuffle, drop_last = check.flag("shuffle", shuffle), check.flag("drop_last", drop_last)
        sampler = check.iterable("sampler", sampler)
        batch_sampler = check.iterable("batch_sampler", batch_sampler)
        num_workers = check.integer("num_workers", num_workers, 0)
        persistent = check.flag("persistent_workers", persistent_workers)
        self._timeout = check.seconds("timeout", timeout)
        factor = 2 if prefetch_factor is None else prefetch_factor
        self._prefetch = num_workers * check.integer("prefetch_factor", factor, 1)
        self._knows_ranks = world_size is not None
        rank = check.integer("rank", rank, 0)
        world_size = check.integer("world_size", 1 if world_size is None else world_size, 1)
        if rank >= world_size:
            raise ValueError(f"rank must be below world_size ({world_size}), not {rank}")

        source = sampler if batch_sampler is None else batch_sampler
        kind = self.kind_of(dataset, source is not None)
        ordering = {"shuffle": shuffle, "sampler": sampler is not None}
        if kind is not Kind.MAP:
            check.refuse_with("an iterable dataset", **ordering, batch_sampler=source is not None)
        if batch_sampler is not None:
            batching = {"batch_size": batch_size != 1, "drop_last": drop_last}
            check.refuse_with("batch_sampler", **ordering, **batching)
        if sampler is not None:
            check.refuse_with("sampler", shuffle=shuffle)
        if batch_size is None:
            check.refuse_with("batch_size=None", drop_last=drop_last)
        if num_workers == 0:
            check.refuse_with(
                "num_workers=0",
                timeout=self._timeout > 0,
                prefetch_factor=prefetch_factor is not None,
                persistent_workers=persistent,
                multiprocessing_context=multiprocessing_context is not None,
            )

        share, declared = rank, ranks.declared_share(dataset, source)
        if declared is not None:
            if world_size > 1 and declared != (rank, world_size):
                raise ValueError(
                    f"the data is already rank {declared[0]}'s share of {declared[1]}: leave out "
                    "rank and world_size"
                )
            self._knows_ranks, share, rank, world_size = True, declared[0], 0, 1
        uneven = check.choice("uneven", uneven, ranks.UNEVEN)
        if kind is Kind.SHARDED and world_size > 1 and uneven in ("drop", "pad"):
            raise ValueError(f"uneven={uneven!r} cannot be used with shards_itself")
        self._check_ranks = check.flag("check_ranks", check_ranks)
        self._asked_rule = check.choice("stream_generators", stream_generators, _RULES)

        if collate_fn is default_collate and batch_size is not None:
            collate_fn = None  # The same result, by the path that stacks into shared memory.
        self._job = Job(
            dataset=dataset,
            kind=kind,
            batch_size=batch_size if batch_sampler is None else None,
            batched=batch_size is not None,
            drop_last=drop_last,
            collate_fn=check.function("collate_fn", collate_fn),
            worker_init_fn=check.function("worker_init_fn", worker_init_fn),
            num_workers=num_workers,
            rank=rank,
            world_size=world_size,
            share=share,
            uneven=uneven,
            seeded=seed is not None,
            bundles=kind is Kind.MAP and source is None and not (prefetch_factor or timeout),
            fetcher_class=self.fetcher_class,
            seeder_class=self.seeder_class,
            courier_class=self.courier_class,
        )
        self._order = self.order_class(self._job, shuffle, sampler, batch_sampler)
        context = check.context(multiprocessing_context) if num_workers else None
        self._roster = self.roster_class(context, persistent, self.team_class, self.worker_class)
        self._iterated = self._prepared = self._loaded = False
        seed = self.default_seed() if seed is None else check.integer("seed", seed, 0)
        self._next = Position(seed)
        self._newest: Position | None = None

    def kind_of(self, dataset: Any, has_sampler: bool) -> Kind:
        return check.kind_of(dataset, has_sampler)

    def default_seed(self) -> int:
        """Ranks must shuffle alike for their shares to be disjoint, so they cannot each draw."""
        return 0 if self._job.world_size > 1 else int.from_bytes(os.urandom(6), "little")

    def following(self, position: Position) -> Position:
        """Return the start of the epoch after `position`."""
        return Position(position.seed, position.epoch + 1)

    def __len__(self) -> int:
        return len(self._order)

    def __iter__(self) -> LoaderIterator:
        with self._roster.lock:  # Two threads must not take the same epoch.
            if self._roster.closed:
                raise RuntimeError("the loader is closed")
            if self._iterated:
                self.check_rereadable()
            if not self._prepared:
                self._prepare()
            order, last, position = self._order, self._newest, replace(self._next)
            job = order.job
            position.had_data = last is not None and (last.had_data or last.batch > 0)
            divides = job.kind is not Kind.SHARDED and job.world_size > 1
            if not divides and position.rank not in (None, job.identity):
                position.foreign, position.checksum = True, None
            if position.migrated is not None:
                order = replace(order, job=migration.old_job(job, position.migrated))
            if job.kind is Kind.SHARDED and job.world_size > 1:
                ranks.report_uneven(order.job.uneven, "the dataset shards itself")
            self._iterated = True
            roster = self._roster
            iterator = self.iterator_class(order, roster, position, self._prefetch, self._timeout)
            self._newest, self._next = position, self.following(position)
            if self._series is not None:
                _latest[self._series] = position
            return iterator

    def check_rereadable(self) -> None:
        """Refuse a second epoch over an iterator. Workers that start anew get unread copies."""
        job = self._job
        consumes = job.kind is not Kind.MAP and (self._roster.persistent or not job.num_workers)
        if consumes and check.is_one_shot(job.dataset):
            raise RuntimeError(
                f"a {type(job.dataset).__name__} can be read only once, and an earlier epoch has "
                "read from it: pass an object whose __iter__ makes a new one"
            )

    def _prepare(self) -> None:
        """Settle what depends on the process group, which may start after the loader is built."""
        job, order = self._job, self._order
        group_rank, group_size = ranks.process_group()
        if group_size > 1 and not self._knows_ranks:
            raise ValueError(
                f"the process group has {group_size} ranks, and each would load all of the data: "
                "pass rank and world_size, or world_size=1 if this rank's data is its own"
            )
        lightning.follow_checkpoints()
        compares = self._check_ranks and job.world_size > 1 and job.kind is not Kind.SHARDED
        asks_group = compares and group_size == job.world_size
        has_copies = job.kind is Kind.STRIDED and job.num_workers > 1
        if asks_group and order.agreement is None:
            order.agreement = ranks.Agreement(job.kind.value, job.batch_size, order.source is None)
        order.job = self._job = replace(
            job,
            seeds_sampler=job.seeded or job.world_size > 1,
            stream_generators=self._generator_rule(group_size),
            reads_twice=compares and not (asks_group or has_copies),
            identity=job.share if job.world_size > 1 else job.share or group_rank,
            places=Places.search(job.dataset, job.collate_fn, job.worker_init_fn),
        )
        self._series = self._series_name()
        last = _latest.get(self._series)
        if last is not None and not self._loaded:
            # A look at one batch, which a single rank may have taken, is no epoch.
            order.first_epoch = last.epoch + (last.finished or last.batch > 1)
            self._next = replace(self._next, epoch=order.first_epoch)
        self._prepared = True

    def _generator_rule(self, group_size: int) -> str | None:
        """Say what becomes of the generators that the user may have seeded."""
        job = self._job
        if job.kind is Kind.MAP:
            return "reseed" if job.seeded else "keep"  # Only of those that worker_init_fn seeds.
        if self._asked_rule or (job.kind is Kind.SHARDED and job.num_workers > 1):
            return self._asked_rule  # type: ignore[no-any-return]
        if job.world_size > 1:
            return "reseed" if job.kind is Kind.STRIDED else "keep"
        alone = group_size == 1 and os.environ.get("WORLD_SIZE", "1") == "1"
        seeds_itself = hasattr(job.dataset, "set_epoch")
        return "reseed" if job.seeded and alone and not seeds_itself else "keep"

    def _series_name(self) -> object:
        """Name the loaders that would repeat this one's epochs, for want of a seed to differ."""
        job = self._job
        if job.world_size > 1 and not job.seeded:
            return job.rank, type(job.dataset), type(self._order.source), str(self._settings())
        if job.kind is not Kind.MAP and not job.seeded:
            with suppress(TypeError):  # It is a builtin, and holds no generator to be kept.
                if id(job.dataset) not in _latest:
                    weakref.finalize(job.dataset, _latest.pop, id(job.dataset), None)
                return id(job.dataset)
        return None

    def close(self) -> None:
        """Stop every worker now. Batches stay valid; unfinished iterators raise."""
        self._roster.close()

    def __enter__(self) -> Loader:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def current_position(self) -> Position:
        newest = self._newest
        return self._next if newest is None or newest.finished else newest

    def state_dict(self) -> dict[str, Any]:
        """Say how far the newest iterator has come, in a few values that JSON can hold."""
        position = self.current_position()
        return {
            "version": STATE_VERSION,
            "seed": position.seed,
            "epoch": position.epoch,
            "batch": position.batch,
            "checksum": checksum(position.last_indices) or position.checksum,
            "settings": self._settings(),
            "rank": position.rank,
            "seeded": self._job.seeded,
            "first_epoch": self._order.first_epoch,
            "starts": list(position.starts),
            "migrated": position.migrated,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Have the next `iter()` continue from `state`."""
        check.saved_state(state, (1, STATE_VERSION), ("seed", "epoch", "batch", "checksum"))
        check.same_settings(state["settings"], self._settings())
        seed, epoch = (check.integer(f"the state's {n}", state[n], 0) for n in ("seed", "epoch"))
        if state["version"] == 1:
            state = migration.upgrade(state, self._job)
        check.saved_state(state, (1, STATE_VERSION), Loader.state_dict(self))
        position = Position(seed, epoch, state["batch"], checksum=state["checksum"])
        position.rank, position.migrated = state["rank"], state["migrated"]
        position.starts = tuple(state["starts"])
        self._job = replace(self._job, seeded=state["seeded"])
        self._order = replace(self._order, job=self._job, first_epoch=state["first_epoch"])
        self._next, self._newest, self._prepared, self._loaded = position, None, False, True

    def _settings(self) -> dict[str, Any]:
        """What must be unchanged for a count of batches to mean the same samples."""
        job, order = self._job, self._order
        sized = job.kind is Kind.MAP and hasattr(job.dataset, "__len__")
        return {
            "kind": job.kind.value,
            "length": len(job.dataset) if sized else None,
            "batch_size": job.batch_size,
            "shuffle": order.shuffle,
            "sampler": order.sampler is not None,
            "drop_last": job.drop_last,
            "world_size": job.world_size,
            "num_workers": job.num_workers if job.kind is Kind.SHARDED else None,
        }

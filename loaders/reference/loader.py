"""The loader: its arguments, its epochs and its saved state."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Callable, Iterable

from . import arguments as check
from . import ranks
from .collate import default_collate
from .errors import Courier
from .fetch import Fetcher
from .iterator import LoaderIterator
from .job import Job, Kind, Position
from .order import Order, checksum
from .roster import Roster
from .seeding import Seeder
from .team import Team
from .worker import Worker

STATE_VERSION = 1
_STATE_KEYS = {"seed", "epoch", "batch", "checksum", "settings"}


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
        world_size: int = 1,
        uneven: str = "warn",
    ) -> None:
        if batch_size is not None:
            batch_size = check.integer("batch_size", batch_size, 1)
        shuffle, drop_last = check.flag("shuffle", shuffle), check.flag("drop_last", drop_last)
        sampler = check.iterable("sampler", sampler)
        batch_sampler = check.iterable("batch_sampler", batch_sampler)
        num_workers = check.integer("num_workers", num_workers, 0)
        persistent = check.flag("persistent_workers", persistent_workers)
        self._timeout = check.seconds("timeout", timeout)
        self._prefetch = num_workers * check.integer(
            "prefetch_factor", 2 if prefetch_factor is None else prefetch_factor, 1
        )
        rank, world_size = (
            check.integer("rank", rank, 0),
            check.integer("world_size", world_size, 1),
        )
        if rank >= world_size:
            raise ValueError(f"rank must be below world_size ({world_size}), not {rank}")

        kind = self.kind_of(dataset, sampler is not None or batch_sampler is not None)
        ordering = {"shuffle": shuffle, "sampler": sampler is not None}
        if kind is not Kind.MAP:
            check.refuse_with(
                "an iterable dataset", **ordering, batch_sampler=batch_sampler is not None
            )
        if batch_sampler is not None:
            check.refuse_with(
                "batch_sampler", **ordering, batch_size=batch_size != 1, drop_last=drop_last
            )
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

        uneven = check.choice("uneven", uneven, ranks.UNEVEN)
        if kind is Kind.SHARDED and world_size > 1:
            if uneven == "warn":
                ranks.warn_uneven("the dataset shards itself, so the loader cannot even them out")
            elif uneven != "allow":
                raise ValueError(f"uneven={uneven!r} cannot be used with shards_itself")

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
            uneven=uneven,
            fetcher_class=self.fetcher_class,
            seeder_class=self.seeder_class,
            courier_class=self.courier_class,
        )
        # Without a seed a sampler is left alone: its ranks may rely on seeds of their own.
        self._order = self.order_class(self._job, shuffle, sampler, batch_sampler, seed is not None)
        context = check.context(multiprocessing_context) if num_workers else None
        self._roster = self.roster_class(
            self._job, context, persistent, self.team_class, self.worker_class
        )
        self._seeded = seed is not None
        self._iterated = False
        seed = self.default_seed() if seed is None else check.integer("seed", seed, 0)
        self._next = Position(seed)
        self._newest: Position | None = None

    @property
    def dataset(self) -> Any:
        return self._job.dataset

    @property
    def batch_size(self) -> int | None:
        return self._job.batch_size

    @property
    def num_workers(self) -> int:
        return self._job.num_workers

    @property
    def sampler(self) -> Any:
        return self._order.sampler

    @property
    def batch_sampler(self) -> Any:
        return self._order.batch_sampler

    @property
    def seed(self) -> int:
        return self._next.seed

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
            self._check_new_epoch()
            last = self._newest
            position = replace(
                self._next,
                keep_seeded=self.keeps_seeded(self._next),
                had_data=last is not None and (last.had_data or last.batch > 0),
            )
            self._iterated = True
            iterator = self.iterator_class(
                self._order, self._roster, position, self._prefetch, self._timeout
            )
            self._newest, self._next = position, self.following(position)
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

    def _check_new_epoch(self) -> None:
        job = self._job
        if self._roster.closed:
            raise RuntimeError("the loader is closed")
        if self._iterated:
            self.check_rereadable()
        if job.world_size == 1:
            sampler = self.sampler if self.batch_sampler is None else self.batch_sampler
            streams = job.kind is not Kind.MAP
            ranks.warn_if_undivided(job.dataset, sampler, streams, "pass rank and world_size")

    def keeps_seeded(self, position: Position) -> bool:
        """Say whether a stream keeps the generators that were seeded for it.

        It must whenever it may be dividing itself. Otherwise the loader's `seed` decides all.
        """
        job = self._job
        if position.keep_seeded is not None or job.kind is Kind.MAP:
            return bool(position.keep_seeded)
        if job.world_size > 1:
            return job.kind is Kind.SHARDED
        return (
            not self._seeded
            or (job.kind is Kind.SHARDED and job.num_workers > 1)
            or check.is_iterable_dataset(job.dataset)
            or ranks.process_group()[1] > 1
            or os.environ.get("WORLD_SIZE", "1") != "1"
        )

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
            "keep_seeded": self.keeps_seeded(position),
            "legacy_batch": position.legacy_batch,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Have the next `iter()` continue from `state`."""
        if not isinstance(state, Mapping):
            raise TypeError(f"a state is a dict from state_dict(), not {type(state).__name__}")
        if state.get("version") != STATE_VERSION:
            raise ValueError(f"the state has version {state.get('version')!r}, not {STATE_VERSION}")
        missing = sorted(_STATE_KEYS - state.keys())
        if missing or not isinstance(state["settings"], Mapping):
            raise ValueError(f"the state lacks {', '.join(missing) or 'settings'}")
        for name, ours in self._settings().items():
            saved = state["settings"].get(name)
            if saved != ours:
                raise ValueError(f"the state was saved with {name}={saved!r}, not {ours!r}")
        seed, epoch, batch = (
            check.integer(f"the state's {name}", state[name], 0)
            for name in ("seed", "epoch", "batch")
        )
        # The first release wrote none of these keys.
        position = Position(seed, epoch, batch, checksum=state["checksum"], rank=state.get("rank"))
        position.keep_seeded = check.flag("the state's keep_seeded", state.get("keep_seeded"))
        legacy_batch = state.get("legacy_batch", batch)
        if legacy_batch is not None:
            position.legacy_batch = check.integer("the state's legacy_batch", legacy_batch, 0)
        elif not position.keep_seeded:
            self._seeded = True  # Later epochs go on as they would have for the loader that saved.
        self._next, self._newest = position, None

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

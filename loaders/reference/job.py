"""The values that pass between a loader, its iterators and its workers."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, Callable, NamedTuple, Sequence

from .errors import Courier
from .generators import Places
from .ranks import Splitter, split_last_batches
from .seeding import Seeder

if TYPE_CHECKING:
    from .fetch import Fetcher


class Kind(Enum):
    """How a dataset is divided among workers."""

    MAP = "map"  # Each worker is told its indices.
    STRIDED = "strided"  # Each worker runs the whole stream and keeps every n-th batch.
    SHARDED = "sharded"  # The dataset asks worker_info() and yields only its share.


class Signal(Enum):
    """What a fetcher gives in place of a batch."""

    END = "end"


class CannotResume(ValueError):
    """A state's count of batches no longer means the same samples."""


@dataclass(frozen=True)
class Job:
    """All that is needed to load batches. It never refers to the loader, which stays droppable."""

    dataset: Any
    kind: Kind
    batch_size: int | None
    batched: bool
    drop_last: bool
    collate_fn: Callable[[Any], Any] | None
    worker_init_fn: Callable[[int], object] | None
    num_workers: int
    fetcher_class: type[Fetcher]
    seeder_class: Callable[..., Seeder] = Seeder
    courier_class: type[Courier] = Courier
    rank: int = 0  # Of the share that the loader takes, out of `world_size`.
    world_size: int = 1
    share: int = 0  # The rank whose samples these are, whoever divided them.
    identity: int = 0  # That, or else the rank of the process. It marks a state as its own.
    uneven: str = "allow"
    split: Splitter = split_last_batches
    seeded: bool = False  # Whether the user passed a seed.
    seeds_sampler: bool = False
    stream_generators: str | None = "keep"  # None: keep them, and refuse a draw from them.
    reads_twice: bool = False  # Whether a copy of the source stands in for the other ranks.
    bundles: bool = False  # Whether small, quick batches may be loaded further ahead.
    places: Places = field(default_factory=Places)


class Task(NamedTuple):
    """A request for one batch. It is complete, so any worker gives the same answer to it."""

    run: int  # Tells iterators apart, since two of them may replay one epoch.
    seed: int
    epoch: int
    number: int
    indices: Sequence[Any]
    worker: int = 0
    # For a stream that is resumed:
    replay: bool = False  # The batch has been delivered, and is only to be checked.
    starts: Any = None  # The states in which its generators began the epoch.
    foreign: bool = False


@dataclass
class Position:
    """How far an iterator has come. Its values are replaced and never changed, except `recent`."""

    seed: int
    epoch: int = 0
    batch: int = 0
    last_indices: Sequence[Any] = ()
    checksum: int | None = None  # Of a stream so far, or of the last indices in a loaded state.
    finished: bool = False
    had_data: bool = False  # Whether an earlier epoch had a batch.
    rank: int | None = None  # The rank that counted the batches, if that is known.
    foreign: bool = False  # That was another rank, with other data: only its count applies here.
    starts: tuple[Any, ...] = ()  # `Task.starts` for each worker.
    unasked: bool = False  # Lightning saved it, and will load it, by itself.
    migrated: dict[str, Any] | None = None  # What migration.py needs to finish this epoch.
    # The fields above, as they were before each of the last two batches.
    recent: deque[dict[str, Any]] = field(default_factory=lambda: deque(maxlen=2), init=False)

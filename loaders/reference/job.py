"""The values that pass between a loader, its iterators and its workers."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, Callable, NamedTuple, Sequence

if TYPE_CHECKING:
    from .errors import Courier
    from .fetch import Fetcher
    from .seeding import Seeder


class Kind(Enum):
    """How a dataset is divided among workers."""

    MAP = "map"  # Each worker is told its indices.
    STRIDED = "strided"  # Each worker runs the whole stream and keeps every n-th batch.
    SHARDED = "sharded"  # The dataset asks worker_info() and yields only its share.


class Signal(Enum):
    """What a fetcher gives in place of a batch."""

    END = "end"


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
    rank: int
    world_size: int
    uneven: str
    fetcher_class: type[Fetcher]
    seeder_class: type[Seeder]
    courier_class: type[Courier]


class Task(NamedTuple):
    """A request for one batch. It is complete, so any worker gives the same answer to it."""

    run: int  # Tells iterators apart, since two of them may replay one epoch.
    seed: int
    epoch: int
    number: int
    indices: Sequence[Any]
    worker: int = 0
    # For streams:
    replay: bool = False  # The batch was delivered before a resume, and is only to be checked.
    keep_seeded: bool = False
    legacy_batch: int | None = None


@dataclass
class Position:
    """How far an iterator has come. The loader shares this with it, and nothing else."""

    seed: int
    epoch: int = 0
    batch: int = 0
    last_indices: Sequence[Any] = ()
    checksum: int | None = None  # Of a stream so far, or of the last indices in a loaded state.
    finished: bool = False
    rank: int | None = None  # The rank that counted the batches, if that is known.
    keep_seeded: bool | None = None  # Whether a stream keeps its seeded generators. None: decide.
    # The first release split no batches to even out the ranks. In an epoch that it began, this is
    # how many it had delivered: those cannot be split now, and no sample may change ranks.
    legacy_batch: int | None = None
    had_data: bool = False  # Whether an earlier epoch had a batch.

"""What it takes to repeat an epoch whose order comes from torch's samplers."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Iterable, Iterator, Mapping

from .. import arguments as check
from ..digest import digest
from ..generators import global_generators, restore_state, saved_state
from ..job import Position

VERSION = "torch-2"
_ADDED_SINCE_1 = {"starts": [], "unasked": False}
_TUPLES = ("owed", "delivered", "checksums", "starts")
_OTHERS = ["rank", "batch", "reused_workers", "restarts", "sampler_epoch", "unasked"]
_OTHERS += ["at_iter", "at_first"]


@dataclass
class Progress(Position):
    """`batch` is one past the highest number delivered. Values are replaced, never changed."""

    owed: tuple[int, ...] = ()  # Lower numbers that are still to come, with in_order=False.
    delivered: tuple[int, ...] = ()  # For a stream: how many steps each worker has delivered,
    checksums: tuple[int | None, ...] = ()  # and the checksum of those.
    resumed: bool = False
    reused_workers: bool = False  # Then torch draws no base seed.
    restarts: int = 0  # How often a resume has given persistent workers a new seed.
    sampler_epoch: int | None = None
    # The generators' states at iter() and, since samplers draw lazily, at the first index.
    at_iter: list[Any] = field(default_factory=list)
    at_first: list[Any] = field(default_factory=list)


def to_dict(progress: Progress, settings: dict[str, Any]) -> dict[str, Any]:
    last = progress.last_indices
    return {
        "version": VERSION,
        "settings": settings,
        "checksum": digest(last) if len(last) else progress.checksum,
        **{name: list(getattr(progress, name)) for name in _TUPLES},
        **{name: getattr(progress, name) for name in _OTHERS},
    }


def from_dict(state: Any, settings: dict[str, Any]) -> Progress:
    if isinstance(state, Mapping) and state.get("version") == "torch-1":
        state = {**state, **_ADDED_SINCE_1, "version": VERSION}
    check.saved_state(state, (VERSION,), to_dict(Progress(0), settings))
    # Between epochs there is no count whose meaning could change.
    compared = settings if state["batch"] else {"generators": settings["generators"]}
    check.same_settings(state["settings"], compared)
    check.integer("the state's restarts", state["restarts"], 0)
    values: dict[str, Any] = {name: tuple(state[name]) for name in _TUPLES}
    values.update((name, state[name]) for name in _OTHERS)
    return Progress(0, resumed=True, checksum=state["checksum"], **values)


def states_of(generators: Iterable[Any]) -> list[Any]:
    return list(map(saved_state, generators))


def set_states(generators: Iterable[Any], states: list[Any]) -> None:
    for generator, state in zip(generators, states):
        restore_state(generator, state)


@contextmanager
def borrowing(saved: list[Any]) -> Iterator[list[Any]]:
    """Put the global generators back afterwards, unless the caller had restored them as well.

    Those that are added to the yielded list stay as they are.
    """
    generators = list(global_generators()) if saved else []
    before = states_of(generators)
    kept: list[Any] = []
    try:
        yield kept
    finally:
        for generator, state, wanted in zip(generators, before, saved):
            if state != wanted and generator not in kept:
                restore_state(generator, state)

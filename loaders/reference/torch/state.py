"""What it takes to repeat an epoch whose order comes from torch's samplers."""

from __future__ import annotations

import random
from collections.abc import Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Iterator

import numpy as np
import torch

from .. import arguments as check
from ..digest import digest
from ..generators import global_generators, set_state, state_of
from ..job import Position

VERSION = "torch-1"


@dataclass
class Progress(Position):
    """`batch` is one past the highest number delivered. Values are replaced, never changed."""

    owed: tuple[int, ...] = ()  # Lower numbers that are still to come, with in_order=False.
    delivered: tuple[int, ...] = ()  # For a stream: how many batches each worker has delivered,
    checksums: tuple[int | None, ...] = ()  # and the checksum of those.
    previous: dict[str, Any] = field(default_factory=dict)  # The counts before the last batch.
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
        "rank": progress.rank,
        "batch": progress.batch,
        "checksum": digest(last) if len(last) else progress.checksum,
        "owed": list(progress.owed),
        "delivered": list(progress.delivered),
        "checksums": list(progress.checksums),
        "reused_workers": progress.reused_workers,
        "restarts": progress.restarts,
        "sampler_epoch": progress.sampler_epoch,
        "at_iter": _plain(progress.at_iter),
        "at_first": _plain(progress.at_first),
    }


def from_dict(state: Any, settings: dict[str, Any], generators: list[Any]) -> Progress:
    if not isinstance(state, Mapping):
        raise TypeError(f"a state is a dict from state_dict(), not {type(state).__name__}")
    if state.get("version") != VERSION:
        raise ValueError(f"the state has version {state.get('version')!r}, not {VERSION!r}")
    state = {"restarts": 0, **state}  # Older states have none.
    missing = sorted(to_dict(Progress(0), settings).keys() - state.keys())
    if missing or not isinstance(state["settings"], Mapping):
        raise ValueError(f"the state lacks {', '.join(missing) or 'settings'}")
    batch = check.integer("the state's batch", state["batch"], 0)
    # Between epochs there is no count whose meaning could change.
    for name in settings if batch else ["generators"]:
        saved = state["settings"].get(name)
        if saved != settings[name]:
            raise ValueError(f"the state was saved with {name}={saved!r}, not {settings[name]!r}")
    return Progress(
        0,
        batch=batch,
        resumed=True,
        checksum=state["checksum"],
        rank=state["rank"],
        owed=tuple(state["owed"]),
        delivered=tuple(state["delivered"]),
        checksums=tuple(state["checksums"]),
        reused_workers=state["reused_workers"],
        restarts=check.integer("the state's restarts", state["restarts"], 0),
        sampler_epoch=state["sampler_epoch"],
        at_iter=list(map(_native, generators, state["at_iter"])),
        at_first=list(map(_native, generators, state["at_first"])),
    )


def _plain(value: Any) -> Any:
    """Return what JSON and torch.load(weights_only=True) can hold."""
    if isinstance(value, torch.Tensor):
        return value.numpy().tobytes().hex()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value


def _native(generator: Any, plain: Any) -> Any:
    if isinstance(generator, torch.Generator):
        return torch.tensor(list(bytes.fromhex(plain)), dtype=torch.uint8, device="cpu")
    if isinstance(generator, random.Random):
        return plain[0], tuple(plain[1]), plain[2]
    return plain


def states_of(generators: list[Any]) -> list[Any]:
    return [state_of(generator) for generator in generators]


def set_states(generators: list[Any], states: list[Any]) -> None:
    for generator, state in zip(generators, states):
        set_state(generator, state)


@contextmanager
def borrowing(saved: list[Any]) -> Iterator[None]:
    """Put the global generators back afterwards, unless the caller had restored them as well."""
    generators = list(global_generators())
    before = states_of(generators)
    try:
        yield
    finally:
        for generator, state, wanted in zip(generators, before, saved):
            if _plain(state) != _plain(wanted):
                set_state(generator, state)

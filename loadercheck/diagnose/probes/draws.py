"""Whether two readers of a user's data make the same random draws.

Either they get the same varying results from the same samples, or one of their generators goes
through the same states. The second also shows on different rows, and names the generator.
"""

from __future__ import annotations

import functools
import math
import random
from collections import Counter
from itertools import cycle, islice
from typing import Any, Iterable, Iterator, NamedTuple

import numpy as np

from loadercheck import Backend
from loadercheck.loaders.reference.digest import digest
from loadercheck.loaders.reference.generators import (
    entropy,
    global_generators,
    reseed,
    snapshot,
    state_of,
    torch_default,
)

from .culprits import reachable
from .fingerprints import whole
from .jobs import this_job
from .reader import Reader, for_a_while
from .rows import Rows, fields_of, rows_of
from .workers import epochs_in_workers, in_workers

_SECONDS, _KEYS = 2, 3
GLOBALS = ("Python's global generator", "NumPy's global generator", "torch's global generator")


class Draws(NamedTuple):
    results: list[tuple[int, str]]  # Which of the few samples was read, and its digest.
    states: dict[str, list[int]]  # Those of each generator that ran, after each read.
    holders: dict[str, str]


def _generators(reader: Reader, **others: Any) -> dict[str, tuple[Any, str]]:
    """Each by its path, with its holder."""
    found = {name: (one, name) for name, one in zip(GLOBALS, global_generators())}
    kinds: tuple[type, ...] = (random.Random, np.random.RandomState, np.random.Generator)
    kinds += tuple(map(type, torch_default()))
    for path, value, holder in reachable(reader, **others):
        has_state = issubclass(type(value), kinds) and type(value) is not random.SystemRandom
        if has_state and not any(value is one for one in global_generators()):
            found[path] = getattr(value, "bit_generator", value), holder
    return found


def _observe(reader: Reader, number: int) -> Draws:
    """Read the same few samples over and over, or the start of a stream."""
    keys = reader.keys[:_KEYS]
    samples = reader.samples(cycle(keys))
    results: list[tuple[int, str]] = []
    generators: dict[str, tuple[Any, str]] = {}
    states: dict[str, dict[int, None]] = {}
    reads = for_a_while(islice(reader.collated(samples), 384), _SECONDS)
    for count, (sample, batch) in enumerate(reads):
        # After the first read, which may have made a generator, or seeded one for this worker.
        generators = generators or _generators(reader, iterator=samples)
        if count < 32 or (batch is not None and reader.batch_size):
            for name, (generator, _) in generators.items():
                states.setdefault(name, {})[digest(state_of(generator))] = None
        if keys:
            results.append((count % len(keys), whole(sample)))
            results += [(-1 - count % len(keys), whole(batch))] if batch is not None else []
    # One that is seeded by the index has as many states as there are samples.
    running = {name: list(seen) for name, seen in states.items() if len(seen) > _KEYS}
    return Draws(results, running, {name: generators[name][1] for name in running})


def chance_of(results: list[tuple[int, str]]) -> float:
    """How likely another run is to be the same by luck, going by this one's own frequencies."""
    keys = Counter(key for key, _ in results)
    pairs = Counter((key, result) for key, result in results)
    return math.prod((count / keys[key]) ** count for (key, _), count in pairs.items())


def observed(backend: Backend, epochs: int) -> list[list[Draws]]:
    """For each epoch and worker, with only the generators that change a sample."""
    runs = [
        [Draws(*one) for one in epoch] for epoch in epochs_in_workers(backend, _observe, epochs)
    ]
    everyone = [one for epoch in runs for one in epoch]
    for name in {name for one in everyone for name in one.states}:
        if this_job().indexed:
            augments = any(chance_of(one.results) < 1 for one in everyone)
        else:
            disturb = functools.partial(_changes_values, name)
            augments = name.startswith("collate_fn") or any(in_workers(backend, disturb))
        for one in everyone if not augments else ():
            one.states.pop(name, None)
    return runs


class Repeats(NamedTuple):
    across: str
    evidence: str
    generators: dict[str, str]  # The holder of each, by its path.

    @property
    def culprit(self) -> str:
        return ", ".join(dict.fromkeys(self.generators.values()))


def repeats(pairs: Iterable[tuple[Draws, Draws, str]]) -> Repeats | None:
    """pairs: two readers, and what they are, such as "workers"."""
    across, generators = {}, {}
    evidence = "a generator that changes the samples goes through the same states"
    for one, other, what in pairs:
        shared = one.results[: len(other.results)]
        if shared == other.results[: len(one.results)] and chance_of(shared) < 1e-6:
            across[what] = True
            evidence = f"{len(shared)} reads in a row gave the same varying results"
        for name, states in one.states.items():
            if set(states) & set(other.states.get(name, ())):
                across[what], generators[name] = True, one.holders[name]
    return Repeats(" and ".join(across), evidence, generators) if across else None


def are_random(runs: Iterable[Draws]) -> bool:
    return any(one.states or chance_of(one.results) < 1e-6 for one in runs)


def _changes_values(name: str, reader: Reader, number: int) -> bool:
    """Workers are right to share a generator that only orders a stream. So disturb it, and look."""
    saved = [snapshot(generator) for generator, _ in _generators(reader).values()]

    def rows(disturbed: bool) -> Rows:
        for restore in saved:
            restore()
        samples: Iterator[Any] = reader.samples()
        first = list(islice(samples, 1))
        generator = _generators(reader, iterator=samples).get(name)
        if disturbed and first and generator:
            reseed(generator[0], entropy(name))
        return rows_of(samples, _SECONDS, most=2048)

    passes = [rows(False), rows(False), rows(True)]
    length = min(len(one.rows) for one in passes)
    for field in fields_of(passes):
        plain, again, disturbed = (one.column(field)[:length] for one in passes)
        if Counter(plain) != Counter(again) or Counter(plain) == Counter(disturbed):
            continue
        # A shuffle buffer lets other rows into the start of a long stream, and moves the rest.
        places = {value: place for place, value in enumerate(plain)}
        moved = any(places.get(value, place) != place for place, value in enumerate(disturbed))
        if all(one.ended for one in passes) or not moved:
            return True
    return False

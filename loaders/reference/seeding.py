"""Give every batch random draws of its own, whichever process loads it."""

from __future__ import annotations

import gc
import random
import sys
from collections import deque
from contextlib import contextmanager
from hashlib import blake2b
from itertools import islice
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Callable, Iterable, Iterator

import numpy as np
from numpy.random import PCG64, BitGenerator, RandomState

# Reading every item of a long list would be slow, and would copy its pages into a forked worker.
# So the rest of a container is searched only if this many items led to a generator.
PROBE = 64
_ATOMS = (str, bytes, int, float, type(None), np.ndarray, np.generic)
_OPAQUE = (*_ATOMS, ModuleType, CodeType, FrameType)


def entropy(*key: object) -> bytes:
    """Return 32 bytes that are unrelated for different keys, as sums of seeds are not."""
    return blake2b(repr(key).encode(), digest_size=32).digest()


class Seeder:
    """Seeds the global generators, and those that can be reached from `owners`."""

    def __init__(self, *owners: object) -> None:
        self.held = self.find_generators(owners)

    def find_generators(self, owners: Iterable[object]) -> list[Any]:
        """List the generators that `owners` hold, in an order that survives pickling."""
        return _search(owners)

    def key(self, seed: int, epoch: int, rank: int, batch: object) -> bytes:
        """Return what a batch's draws depend on. The worker is deliberately no part of it."""
        return entropy(seed, epoch, rank, batch)

    def seed(self, key: bytes) -> None:
        # Python and NumPy run the same algorithm, so each needs different bytes.
        self.seed_python(key[:8])
        self.seed_numpy(key[8:16])
        self.seed_torch(key[16:24])
        self.seed_held(key[24:])

    def seed_python(self, key: bytes) -> None:
        random.seed(int.from_bytes(key, "little"))

    def seed_numpy(self, key: bytes) -> None:
        np.random.seed(np.frombuffer(key, "<u4"))

    def seed_torch(self, key: bytes) -> None:
        # torch.manual_seed() would also queue work for every accelerator, at many times the cost.
        for generator in _torch_default():
            generator.manual_seed(int.from_bytes(key, "little"))

    def seed_held(self, key: bytes) -> None:
        for place, generator in enumerate(self.held):
            _reseed(generator, entropy(key, place))

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Put every generator back afterwards, for loading in the caller's own process."""
        saved = [_snapshot(each) for each in (random, np.random, *_torch_default(), *self.held)]
        try:
            yield
        finally:
            for restore in saved:
                restore()


def _torch_default() -> tuple[Any, ...]:
    generator = getattr(sys.modules.get("torch"), "default_generator", None)
    return () if generator is None else (generator,)


def _reseed(generator: Any, key: bytes) -> None:
    number = int.from_bytes(key[:8], "little")
    if isinstance(generator, random.Random):
        generator.seed(number)
    elif isinstance(generator, RandomState):
        bits = generator._bit_generator
        if isinstance(bits, np.random.MT19937):
            generator.seed(np.frombuffer(key[:8], "<u4"))
        else:
            generator.set_state({**type(bits)(number).state, "has_gauss": 0, "gauss": 0.0})
    elif type(generator) is PCG64:
        # NumPy's default. The key is well mixed already, and a SeedSequence costs ten times more.
        state, step = int.from_bytes(key[:16], "little"), int.from_bytes(key[16:], "little") | 1
        generator.state = {
            "bit_generator": "PCG64",
            "state": {"state": state, "inc": step},
            "has_uint32": 0,
            "uinteger": 0,
        }
    elif isinstance(generator, BitGenerator):
        generator.state = type(generator)(number).state
    else:
        generator.manual_seed(number)


def _snapshot(generator: Any) -> Callable[[], object]:
    """Return a function that puts `generator` back as it is now."""
    if isinstance(generator, BitGenerator):
        bits = generator.state
        return lambda: setattr(generator, "state", bits)
    if hasattr(generator, "getstate"):
        state = generator.getstate()
        return lambda: generator.setstate(state)
    # NumPy's older format suits only one algorithm, and warns about the others.
    from_numpy = generator is np.random or isinstance(generator, RandomState)
    state = generator.get_state(legacy=False) if from_numpy else generator.get_state()
    return lambda: generator.set_state(state)


def _search(owners: Iterable[object]) -> list[Any]:
    kinds = (random.Random, RandomState, BitGenerator, *map(type, _torch_default()))
    # `random.random` or `np.random.rand`, kept as a transform, leads to a global generator.
    shared = (vars(random)["_inst"], vars(np.random.mtrand)["_rand"], *_torch_default())
    seen: dict[int, object] = {id(each): each for each in shared}
    found: list[Any] = []
    stack = [iter(owners)]  # No recursion: a dataset may hold a long chain of objects.
    while stack:
        for item in stack[-1]:
            kind = type(item)  # isinstance() would run the code of proxies.
            if issubclass(kind, _OPAQUE) or id(item) in seen:
                continue
            seen[id(item)] = item
            if issubclass(kind, np.random.Generator):
                stack.append(iter([item.bit_generator]))  # type: ignore[attr-defined]
                break
            if not issubclass(kind, kinds):
                stack.append(_children(item, found))
                break
            if not issubclass(kind, random.SystemRandom):
                found.append(item)
        else:
            stack.pop()
    return found


def _children(item: Any, found: list[Any]) -> Iterator[object]:
    kind = type(item)
    if issubclass(kind, type):
        # A class attribute counts as held. Methods do not lead to anything that is.
        yield from [v for v in vars(item).values() if not hasattr(type(v), "__get__")]
        yield from item.__bases__
        return
    if kind is FunctionType:
        yield from (item.__closure__, item.__defaults__, item.__kwdefaults__)
        return
    container: Any = next((c for c in (dict, list, tuple, deque, set) if issubclass(kind, c)), None)
    if container is not None:
        items = iter(dict.values(item)) if container is dict else container.__iter__(item)
        before = len(found)
        yield from islice(items, PROBE)
        if len(found) > before:
            yield from items
        if kind is container:
            return
    try:
        attributes = list(object.__getattribute__(item, "__dict__").values())
    except AttributeError:
        attributes = []
    yield from attributes
    if container is None:
        yield from gc.get_referents(item)  # Slots, cells, partials, bound methods, the class.

"""Find the random generators that an object holds, and seed, save and restore any kind of them."""

from __future__ import annotations

import gc
import random
import sys
from collections import deque
from contextlib import contextmanager
from functools import partial
from hashlib import blake2b
from itertools import islice
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Callable, Iterable, Iterator

import numpy as np
from numpy.random import PCG64, BitGenerator, RandomState

from .digest import digest

# Reading every item of a long list would be slow, and would copy its pages into a forked worker.
# So the rest of a container is searched only if this many items led to a generator.
PROBE = 64
_ATOMS = (str, bytes, int, float, type(None), np.ndarray, np.generic)
_OPAQUE = (*_ATOMS, ModuleType, CodeType, FrameType)


def entropy(*key: object) -> bytes:
    """Return 32 bytes that are unrelated for different keys, as sums of seeds are not."""
    return blake2b(repr(key).encode(), digest_size=32).digest()


class KeptGenerators:
    """Those of a stream's generators that somebody seeded, perhaps so that its copies agree.

    Their draws depend on their own state and the epoch, never on the loader's seed, the worker
    or the rank. The states are kept here between reads, where seeding a batch cannot reach them.
    """

    def __init__(self, generators: Iterable[Any]) -> None:
        self._generators = [each for each in generators if not looks_unseeded(each)]
        self._initial = self._current = [snapshot(each) for each in self._generators]

    def start(self, epoch: int) -> None:
        self._current = self._initial
        with self.in_place(epoch > 0):
            for generator in self._generators if epoch else ():
                reseed(generator, entropy(digest(state_of(generator)), epoch))

    @contextmanager
    def in_place(self, wanted: bool) -> Iterator[None]:
        for restore in self._current if wanted else ():
            restore()
        yield
        if wanted:
            self._current = [snapshot(each) for each in self._generators]


def looks_unseeded(generator: Any) -> bool:
    """Say whether `generator` was made with no seed and has not been used. If in doubt, no."""
    if isinstance(generator, random.Random):
        return _has_long_key(random.Random.getstate(generator)[1])
    if isinstance(generator, (RandomState, BitGenerator)):
        bits: Any = getattr(generator, "_bit_generator", generator)
        # Given no seed, NumPy takes 128 bits from the system.
        seed = getattr(bits._seed_seq, "entropy", None)
        if not isinstance(seed, int) or not 80 < seed.bit_length() <= 128:
            return False
        return digest(type(bits)(bits._seed_seq).state) == digest(bits.state)
    return bool(generator.initial_seed() == type(generator)().initial_seed())


def _has_long_key(state: tuple[int, ...]) -> bool:
    """Recover the key of an unused Mersenne Twister by undoing its two mixing passes.

    Given no seed, Python takes 624 words from the system. A seed is a few words, repeated.
    """
    if state[0] != 1 << 31 or state[624] != 624:
        return False
    constants = RandomState(19650218).get_state(legacy=False)["state"]["key"][4:]
    words = np.array(state[2:624], np.uint32)
    places = np.arange(3, 624, dtype=np.uint32)
    words = (words[1:] + places) ^ (words[:-1] ^ words[:-1] >> 30) * np.uint32(1566083941)
    key = words[1:] - (constants ^ (words[:-1] ^ words[:-1] >> 30) * np.uint32(1664525))
    return len(set(key.tolist())) > 600


def torch_default() -> tuple[Any, ...]:
    generator = getattr(sys.modules.get("torch"), "default_generator", None)
    return () if generator is None else (generator,)


def global_generators() -> tuple[Any, ...]:
    return vars(random)["_inst"], vars(np.random.mtrand)["_rand"], *torch_default()


def reseed(generator: Any, key: bytes) -> None:
    number = int.from_bytes(key[:8], "little")
    if isinstance(generator, random.Random):
        generator.seed(number)
    elif isinstance(generator, RandomState):
        bits = generator._bit_generator
        if isinstance(bits, np.random.MT19937):
            # The state that seed() gives for these two words. That call would also erase what
            # `looks_unseeded` reads, and no snapshot would restore it.
            *words, place = random.Random(number).getstate()[1]
            generator.set_state(("MT19937", words, place, 0, 0.0))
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


def state_of(generator: Any) -> Any:
    if isinstance(generator, BitGenerator):
        return generator.state
    if isinstance(generator, random.Random):
        return generator.getstate()
    # NumPy's older format suits only one algorithm, and warns about the others.
    legacy = isinstance(generator, RandomState)
    return generator.get_state(legacy=False) if legacy else generator.get_state()


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, BitGenerator):
        generator.state = state
    elif isinstance(generator, random.Random):
        generator.setstate(state)
    else:
        generator.set_state(state)


def snapshot(generator: Any) -> Callable[[], None]:
    """Return a function that puts `generator` back as it is now."""
    return partial(set_state, generator, state_of(generator))


def search(owners: Iterable[object]) -> list[Any]:
    """List the generators that `owners` hold, in an order that survives pickling."""
    kinds = (random.Random, RandomState, BitGenerator, *map(type, torch_default()))
    # `random.random` or `np.random.rand`, kept as a transform, leads to a global generator.
    seen: dict[int, object] = {id(each): each for each in global_generators()}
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

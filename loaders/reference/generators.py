"""Find the random generators that code can reach, and seed, save and restore any kind of them."""

from __future__ import annotations

import gc
import os
import random
import sys
from collections import deque
from functools import partial
from hashlib import blake2b
from itertools import filterfalse, islice
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Callable, Dict, Iterable, Iterator, NamedTuple, Sequence, Union

import numpy as np
from numpy.random import PCG64, BitGenerator, RandomState

# Generators by a name that is the same in every process: a place in a search, or a variable.
Named = Dict[Union[int, str], Any]
_OPAQUE = (str, bytes, int, float, type(None), np.ndarray, np.generic, CodeType, FrameType)
_FROM_A_GLOBAL = 500  # Objects to visit. A logger or a trainer leads to all that the process has.
_STANDARD = os.path.dirname(os.__file__)
_LIBRARIES = (_STANDARD, os.path.dirname(__file__), "-packages" + os.sep)


def entropy(*key: object) -> bytes:
    """Return 32 bytes that are unrelated for different keys, as sums of seeds are not."""
    return blake2b(repr(key).encode(), digest_size=32).digest()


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
            generator.seed(np.frombuffer(key[:8], "<u4"))
        else:
            generator.set_state({**type(bits)(number).state, "has_gauss": 0, "gauss": 0.0})
    elif type(generator) is PCG64:
        # NumPy's default. The key is well mixed already, and a SeedSequence costs ten times more.
        words: Any = {"state": int.from_bytes(key[:16], "little")}
        words["inc"] = int.from_bytes(key[16:], "little") | 1
        generator.state = {"bit_generator": "PCG64", "state": words, "has_uint32": 0, "uinteger": 0}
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


def saved_state(generator: Any) -> Any:
    """Return the state in values that JSON and torch.load(weights_only=True) can hold."""
    return _plain(state_of(generator))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):  # Python's: a version, the words and a cached draw.
        return [value[0], list(value[1]), value[2]]
    if hasattr(value, "numpy"):
        return value.numpy().tobytes().hex()
    return value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value


def restore_state(generator: Any, state: Any) -> None:
    if isinstance(generator, BitGenerator):
        generator.state = state
    elif isinstance(generator, random.Random):
        generator.setstate((state[0], tuple(state[1]), state[2]))
    elif isinstance(state, str):
        generator.set_state(sys.modules["torch"].from_numpy(np.array(bytearray.fromhex(state))))
    else:
        generator.set_state(state)


def snapshot(generator: Any) -> Callable[[], None]:
    """Return a function that puts `generator` back as it is now."""
    # NumPy takes back a list 20 times as fast as an array.
    state = saved_state(generator) if isinstance(generator, RandomState) else state_of(generator)
    return partial(restore_state, generator, state)


class Places(NamedTuple):
    """Where a thorough search found generators. A worker's would copy the pages that it read."""

    held: Sequence[Any] = ()
    variables: Sequence[tuple[str, str]] = ()  # A module's name, and that of one of its globals.

    @classmethod
    def search(cls, *owners: object) -> Places:
        """Search `owners`, the modules that define their code, and two levels of imports."""
        search, variables, done = Search(probe=10_000), [], 0
        held, search.probe = search.find(owners), 64
        for _ in range(3):
            modules, done = search.modules[done:], len(search.modules)
            for module in filterfalse(_has_no_generator, modules):
                names = _attributes(sys.modules.get(module))
                file = str(names.get("__file__") or os.__file__)
                library = module != "__main__" and any(part in file for part in _LIBRARIES)
                for name, value in list(names.items()):
                    wanted = not library or issubclass(type(value), search.kinds)
                    if wanted and name[:2] != "__" and search.find([value], _FROM_A_GLOBAL):
                        variables.append((module, name))
        return cls(held, variables)

    def generators(self, owners: Iterable[object]) -> Named:
        search = Search()
        found: Named = dict(enumerate(search.find([*owners, *self.held])))
        for module, name in self.variables:
            listed = search.find([_attributes(sys.modules.get(module)).get(name)], _FROM_A_GLOBAL)
            found.update((f"{module}.{name}.{n}", each) for n, each in enumerate(listed))
        return found


def _has_no_generator(module: str) -> bool:
    """NumPy and the standard library have thousands of globals, and only the global generators."""
    if module.partition(".")[0] == "numpy" or module in sys.builtin_module_names:
        return True
    file = str(_attributes(sys.modules.get(module)).get("__file__"))
    return module != "__main__" and file.startswith(_STANDARD + os.sep) and "-packages" not in file


class Search:
    """A walk over objects that runs none of their code, in an order that survives pickling."""

    def __init__(self, probe: int = 64) -> None:
        # If this many items of a container lead to no generator, later ones of their types won't.
        self.probe = probe
        self.kinds = (random.Random, RandomState, BitGenerator, np.random.Generator)
        self.kinds += tuple(map(type, torch_default()))  # type: ignore[assignment]
        self.modules: list[str] = []
        # `random.random` or `np.random.rand`, kept as a transform, leads to a global generator.
        self._seen: dict[int, object] = {id(each): each for each in global_generators()}

    def find(self, owners: Iterable[object], objects: int = sys.maxsize) -> list[Any]:
        """List the generators that `owners` hold, and that no earlier call has listed."""
        found: list[Any] = []
        stack = [iter(owners)]  # No recursion: a dataset may hold a long chain of objects.
        enough = len(self._seen) + objects
        while stack and len(self._seen) < enough:
            for item in stack[-1]:
                kind = type(item)  # isinstance() would run the code of proxies.
                if issubclass(kind, _OPAQUE) or id(item) in self._seen:
                    continue
                self._seen[id(item)] = item
                if issubclass(kind, np.random.Generator):
                    stack.append(iter([item.bit_generator]))  # type: ignore[attr-defined]
                    break
                if not issubclass(kind, self.kinds):
                    stack.append(self._children(item, found))
                    break
                on_cpu = str(getattr(item, "device", "cpu")) == "cpu"
                if on_cpu and not issubclass(kind, random.SystemRandom):
                    found.append(item)
            else:
                stack.pop()
        return found

    def _children(self, item: Any, found: list[Any]) -> Iterator[object]:
        kind = type(item)
        if kind is FunctionType or issubclass(kind, (type, ModuleType)):
            names = item.__globals__ if kind is FunctionType else _attributes(item)
            module = names.get("__module__" if issubclass(kind, type) else "__name__")
            if isinstance(module, str) and module not in self.modules:
                self.modules.append(module)
            if kind is FunctionType:
                yield from (item.__closure__, item.__defaults__, item.__kwdefaults__)
            elif issubclass(kind, type):
                # A class attribute counts as held. Methods do not lead to anything that is.
                yield from [v for v in vars(item).values() if not hasattr(type(v), "__get__")]
                yield from item.__bases__
            return
        base: Any = next((c for c in (dict, list, tuple, deque, set) if issubclass(kind, c)), None)
        if base is not None:
            walk = partial(dict.values if base is dict else base.__iter__, item)
            before, probed = len(found), list(islice(walk(), self.probe))
            yield from probed
            if len(found) > before:
                yield from list(walk())
            elif len(probed) == self.probe > 64:
                yield from dict(zip(map(type, walk()), walk())).values()
        if kind is not base:
            yield from list(_attributes(item).values())
            # Slots, cells, partials, bound methods and the class.
            yield from () if base else gc.get_referents(item)


def _attributes(item: object) -> Any:
    try:
        return object.__getattribute__(item, "__dict__")
    except Exception:  # It has none, or is a proxy for something that is not there.
        return {}

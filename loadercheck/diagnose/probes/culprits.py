"""Naming the attribute or global of the user's that holds a generator, a cache or a handle."""

from __future__ import annotations

import functools
import io
import pickle
import socket
import textwrap
from collections import deque
from contextlib import suppress
from itertools import islice
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    GeneratorType,
    MethodType,
    ModuleType,
)
from typing import Any, Iterator, NamedTuple

import numpy as np

from loadercheck.runtime.imports import is_users

from .jobs import inherits
from .reader import Reader

_MOST_OBJECTS, _MOST_ITEMS = 20_000, 32
_ATOMS = (str, bytes, int, float, type(None), np.ndarray, np.generic)
_CONTAINERS = (list, dict, set, deque, bytearray)
_CACHED = type(functools.lru_cache()(len))


class Held(NamedTuple):
    path: str
    value: Any
    holder: str  # The part of the path that is in the user's own code, and what it leads to.


def explained(what: str, evidence: str = "", culprit: str = "", fix: str = "") -> str:
    """A finding's message. `fix` is a sentence, and then code to paste."""
    sentence, _, code = fix.partition("\n")
    parts = {"Evidence": evidence, "Culprit": culprit, "Fix": sentence}
    lines = [what, *(f"{label}: {text}" for label, text in parts.items() if text)]
    return "\n".join([*lines, textwrap.indent(code, "    ")]).rstrip()


def reachable(reader: Reader, **others: Any) -> Iterator[Held]:
    """Breadth first, so that each object has its shortest name."""
    roots = {"dataset": reader.dataset, "collate_fn": reader.collate_fn, **others}
    queue = deque(Held(name, value, name) for name, value in roots.items())
    seen: dict[int, Any] = {}
    while queue and len(seen) < _MOST_OBJECTS:
        held = queue.popleft()
        if issubclass(type(held.value), _ATOMS) or id(held.value) in seen:
            continue
        seen[id(held.value)] = held.value
        yield held
        own = held.path in roots or is_own(held.value)
        for path, value in _children(held.path, held.value):
            holder = f"{path} ({type(value).__name__})" if own else held.holder
            queue.append(Held(path, value, holder))


def is_own(value: Any) -> bool:
    if type(value) is ModuleType:
        return is_users(vars(value).get("__file__") or "<built-in>")
    if type(value) in (FunctionType, GeneratorType):
        return is_users((getattr(value, "gi_code", None) or value.__code__).co_filename)
    members = vars(value if issubclass(type(value), type) else type(value)).values()
    return any(type(member) is FunctionType and is_own(member) for member in members)


def _children(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    kind = type(value)  # isinstance() would run the code of proxies.
    if issubclass(kind, (type, ModuleType)):
        if is_own(value):
            yield from ((f"{value.__name__}.{name}", one) for name, one in vars(value).items())
        yield from ((base.__name__, base) for base in getattr(value, "__bases__", ()))
    elif kind is FunctionType:
        for name, variable in zip(value.__code__.co_freevars, value.__closure__ or ()):
            with suppress(ValueError):
                yield f"{value.__name__}:{name}", variable.cell_contents
        used = _names(value.__code__) & value.__globals__.keys() if is_own(value) else ()
        yield from (
            (f"{value.__module__}.{name}", value.__globals__[name]) for name in sorted(used)
        )
    elif kind is GeneratorType:
        local = value.gi_frame.f_locals if value.gi_frame else {}
        yield from ((f"{value.__qualname__}:{name}", one) for name, one in list(local.items()))
    elif kind in (MethodType, BuiltinMethodType):
        yield path, value.__self__
    elif kind is functools.partial:
        yield from (
            (f"{path}.{part}", getattr(value, part)) for part in ("func", "args", "keywords")
        )
    else:
        yield from _contents(path, value)


def _contents(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    kind = type(value)
    if issubclass(kind, dict):
        items = islice(dict.items(value), _MOST_ITEMS)
        yield from ((f"{path}[{key!r:.40}]", one) for key, one in items)
    elif kind in (list, tuple, deque):
        yield from ((f"{path}[{n}]", one) for n, one in enumerate(islice(value, _MOST_ITEMS)))
    with suppress(AttributeError):
        attributes = object.__getattribute__(value, "__dict__")
        yield from ((f"{path}.{name}", one) for name, one in list(attributes.items()))
    yield kind.__name__, kind


def _names(code: CodeType) -> set[str]:
    inner = (_names(one) for one in code.co_consts if isinstance(one, CodeType))
    return set(code.co_names).union(*inner)


def inner_streams(reader: Reader) -> Iterator[tuple[str, Any]]:
    """The streams that the user's own stream holds as attributes, each with its path."""
    attributes = getattr(reader.dataset, "__dict__", {}) if is_own(reader.dataset) else {}
    for name, value in attributes.items():
        if inherits(value, "IterableDataset"):
            yield f"dataset.{name}", value


def sizes(reader: Reader) -> dict[str, int]:
    """How many items each container and `functools` cache has."""
    found = {}
    for path, value, _ in reachable(reader):
        if issubclass(type(value), _CONTAINERS):
            found[f"{path} ({type(value).__name__})"] = len(value)
        elif type(value) is _CACHED:
            found[f"the cache of {path}"] = value.cache_info().currsize
    return found


def holders_of_descriptors(reader: Reader) -> dict[int, str]:
    found: dict[int, str] = {}
    for _, value, holder in reachable(reader):
        if issubclass(type(value), (io.IOBase, socket.socket)):
            with suppress(OSError, ValueError, AttributeError):  # It has been closed.
                found.setdefault(value.fileno(), holder)
    return found


def unpicklable(path: str, value: Any, depth: int = 4) -> str:
    """The innermost attribute in the user's code that cannot be pickled."""
    try:
        pickle.dumps(value)
    except Exception:
        opened = depth and (is_own(value) or path.endswith("dataset"))
        attributes = getattr(value, "__dict__", {}) if opened else {}
        inner = (unpicklable(f"{path}.{name}", one, depth - 1) for name, one in attributes.items())
        return next(filter(None, inner), f"{path} ({type(value).__name__})")
    return ""

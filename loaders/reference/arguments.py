"""Check a loader's arguments, so that a mistake shows where it was made."""

from __future__ import annotations

import math
import multiprocessing
import numbers
from collections.abc import Iterator, Mapping
from multiprocessing.context import BaseContext
from types import FunctionType, GeneratorType
from typing import Any, Iterable

import numpy as np

from .job import CannotResume, Kind


def integer(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if value is not None and not (isinstance(value, (int, np.bool_)) and value in (0, 1)):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def seconds(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number of seconds, not {value!r}")
    if math.isnan(value) or value < 0:
        raise ValueError(f"{name} must be 0 or more, not {value}")
    return float(value)


def function(name: str, value: Any) -> Any:
    if value is not None and not callable(value):
        raise TypeError(f"{name} must be callable, not {value!r}")
    return value


def iterable(name: str, value: Any) -> Any:
    if value is not None and not (hasattr(value, "__iter__") or hasattr(value, "__getitem__")):
        raise TypeError(f"{name} must be iterable, not {value!r}")
    return value


def choice(name: str, value: Any, allowed: tuple[Any, ...]) -> Any:
    if not isinstance(value, (str, type(None))) or value not in allowed:
        raise ValueError(f"{name} must be one of {allowed}, not {value!r}")
    return value


def refuse_with(reason: str, **given: bool) -> None:
    """Refuse the first of the named arguments that was given."""
    for name, present in given.items():
        if present:
            raise ValueError(f"{name} cannot be used with {reason}")


def context(value: Any) -> Any:
    if isinstance(value, BaseContext):
        return value
    methods = multiprocessing.get_all_start_methods()
    if value is None:
        # Asking for the default context itself would stop the caller from choosing one later.
        value = multiprocessing.get_start_method(allow_none=True) or methods[0]
    if value not in methods:
        raise ValueError(
            f"multiprocessing_context must be a context or one of {methods}, not {value!r}"
        )
    return multiprocessing.get_context(value)


def is_one_shot(dataset: Any) -> bool:
    """Say whether `dataset` is an iterator with no `__iter__` of its own that could rewind it."""
    method = getattr(type(dataset), "__iter__", None)
    inherited = method is Iterator.__iter__ or not isinstance(method, FunctionType)
    return isinstance(dataset, Iterator) and inherited


def length_of(source: Any) -> int | None:
    try:
        return len(source)
    except (TypeError, NotImplementedError):
        return None


def saved_state(state: Any, versions: tuple[object, ...], keys: Iterable[str]) -> None:
    if not isinstance(state, Mapping):
        raise TypeError(f"a state is a dict from state_dict(), not {type(state).__name__}")
    if state.get("version") not in versions:
        raise ValueError(f"the state has version {state.get('version')!r}, not {versions[-1]!r}")
    missing = sorted(set(keys) - state.keys())
    if missing or not isinstance(state.get("settings"), Mapping):
        raise ValueError(f"the state lacks {', '.join(missing) or 'settings'}")
    integer("the state's batch", state["batch"], 0)


def same_settings(saved: Mapping[str, Any], ours: Mapping[str, Any]) -> None:
    for name, value in ours.items():
        if saved.get(name) != value:
            raise CannotResume(
                f"the state was saved with {name}={saved.get(name)!r}, not {value!r}"
            )


def kind_of(dataset: Any, has_sampler: bool) -> Kind:
    cls = type(dataset)
    if cls is GeneratorType:
        raise TypeError("a generator can be read only once: pass an object whose __iter__ makes it")
    # That of torch or Hugging Face, which inherits a __getitem__ that only raises.
    streams = any(base.__name__ == "IterableDataset" for base in cls.__mro__)
    if not streams and hasattr(cls, "__getitem__") and (has_sampler or hasattr(cls, "__len__")):
        return Kind.MAP
    if hasattr(cls, "__iter__"):
        return Kind.SHARDED if getattr(dataset, "shards_itself", False) else Kind.STRIDED
    raise TypeError(
        f"a dataset needs __getitem__ and __len__, or __iter__; {cls.__name__} does not have them"
    )

"""Records the calls that an adapter makes to its library, while they really run.

Each library name in the adapter's modules is replaced with a `Traced` stand-in. What the adapter
works out in plain Python, such as its options, is not recorded, and so ends up as literals.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import inspect
import operator
import sys
import sysconfig
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator

from ..backend import Backend
from . import CannotExport
from .source import Source, Spelled

_PLAIN = (bool, int, float, str, bytes, type(None))


@dataclass(eq=False)
class Statement:
    """`text` refers to the values of earlier statements by their `reference`."""

    text: str
    name: str = ""  # For its value, if it has one.
    raised: bool = False

    @property
    def reference(self) -> str:
        return f"\0{id(self)}\0"


class Recorder:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.statements: list[Statement] = []
        self._swaps: list[tuple[Any, str, Any, Any]] = []
        self._thread, self._is_on = threading.get_ident(), False

    @property
    def is_on(self) -> bool:
        return self._is_on and threading.get_ident() == self._thread

    def start(self, backend: Backend, replaced: dict[Any, Any]) -> None:
        """replaced: functions of the harness, each with what the adapter is to call instead."""
        owners: list[Any] = [sys.modules[name] for name in self.source.own_modules]
        for owner in owners + [base for base in type(backend).__mro__ if base is not object]:
            for name, value in list(vars(owner).items()):
                if isinstance(value, staticmethod) and self._is_traced(value.__func__):
                    self._swaps.append((owner, name, value, Traced(self, value.__func__)))
                elif inspect.isfunction(value) and value in replaced:
                    self._swaps.append((owner, name, value, replaced[value]))
                elif not name.startswith("__") and self._is_traced(value):
                    alias = name if inspect.ismodule(owner) else ""
                    self._swaps.append((owner, name, value, Traced(self, value, alias=alias)))
        real_import = builtins.__import__

        def traced_import(name: str, space: Any = None, *others: Any, **named: Any) -> Any:
            inside = self.is_on and (space or {}).get("__name__") in self.source.own_modules
            with self.paused():
                module = real_import(name, space, *others, **named)
            return _Imported(self, module) if inside else module

        self._swaps.append((builtins, "__import__", real_import, traced_import))
        self._switch(True)

    def _is_traced(self, value: Any) -> bool:
        """The library's modules, classes and functions, and the adapter's helper classes."""
        if inspect.isclass(value) and value.__module__ in self.source.own_modules:
            return not issubclass(value, Backend)
        if not (inspect.ismodule(value) or inspect.isclass(value) or inspect.isfunction(value)):
            return False
        module = inspect.getmodule(value)
        file = getattr(module, "__file__", None) or ""
        is_pythons = file.startswith(sysconfig.get_path("stdlib")) and "-packages" not in file
        name = getattr(module, "__name__", "")
        is_ours = name.startswith("loadercheck") or name in self.source.own_modules
        return bool(file) and not is_pythons and not is_ours

    def _switch(self, on: bool) -> None:
        self._is_on = on
        for owner, name, real, stand_in in self._swaps:
            setattr(owner, name, stand_in if on else real)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """The library, and what it pickles or forks, must meet only real objects."""
        was_on = self.is_on
        if was_on:
            self._switch(False)
        try:
            yield
        finally:
            if was_on:
                self._switch(True)

    def add(self, text: str, name: str = "") -> Statement:
        if self.statements and self.statements[-1].raised:  # The adapter has caught that error.
            self.statements.pop()
        self.statements.append(Statement(text, name))
        return self.statements[-1]

    def run(self, text: str, function: Callable[..., Any], *values: Any, **named: Any) -> Any:
        statement = self.add(text)  # First, since the call may raise the error that is sought.
        statement.raised = True
        with self.paused():
            result = function(*real(values), **real(named))
        statement.raised = False
        if isinstance(result, _PLAIN):
            return result
        statement.name = type(result).__name__
        return Traced(self, result, statement.reference)


def real(value: Any) -> Any:
    if isinstance(value, Spelled):
        return value.as_value
    if type(value) in (list, tuple):
        return type(value)(map(real, value))
    if type(value) is dict:
        return {key: real(item) for key, item in value.items()}
    if isinstance(value, slice):
        return slice(*real((value.start, value.stop, value.step)))
    if isinstance(value, functools.partial):
        return functools.partial(real(value.func), *real(value.args), **real(value.keywords))
    return value


class Named(int, Spelled):
    """A number that the script has a name for, such as `rank`."""

    as_source = "rank"

    @property
    def as_value(self) -> int:
        return int(self)


class _Imported:
    """What an import statement inside one of the adapter's functions takes its names from."""

    def __init__(self, recorder: Recorder, module: Any) -> None:
        self._recorder, self._module = recorder, module

    def __getattr__(self, name: str) -> Any:
        return Traced(self._recorder, getattr(self._module, name))


class Traced(Spelled):
    _recorder: Recorder

    def __init__(self, recorder: Recorder, value: Any, source: str = "", alias: str = "") -> None:
        vars(self).update(_recorder=recorder, as_value=value, _source=source, _alias=alias)

    @property
    def as_source(self) -> str:  # type: ignore[override]
        """A name is imported only once it is used."""
        if self._source:
            return str(self._source)
        with self._recorder.paused():
            return self._recorder.source.name_of(self.as_value, self._alias)

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self.as_value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        with self._recorder.paused():
            value = getattr(self.as_value, name)
        if isinstance(value, _PLAIN) or not self._recorder.is_on:
            return value
        return Traced(self._recorder, value, f"{self.as_source}.{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        text = f"{self.as_source}.{name} = {self._spell(value)}"
        self._recorder.run(text, setattr, self, name, value)

    def __call__(self, *values: Any, **named: Any) -> Any:
        recorder = self._recorder
        if not recorder.is_on:
            return self.as_value(*real(values), **real(named))
        try:
            with recorder.paused():
                arguments = recorder.source.arguments(values, named)
        except CannotExport:
            if getattr(self.as_value, "__module__", "") not in recorder.source.own_modules:
                raise
            return self.as_value(
                *values, **named
            )  # A helper that calls back is part of the adapter.
        return recorder.run(f"{self.as_source}({arguments})", self.as_value, *values, **named)

    def _spell(self, value: Any) -> str:
        if isinstance(value, slice):
            parts = (value.start, value.stop, value.step)
            spelled = ("" if part is None else self._spell(part) for part in parts)
            return ":".join(spelled).rstrip(":") or ":"
        with self._recorder.paused():
            return self._recorder.source.spell(value)

    def __getitem__(self, key: Any) -> Any:
        return self._recorder.run(
            f"{self.as_source}[{self._spell(key)}]", operator.getitem, self, key
        )

    def __add__(self, other: Any) -> Any:
        text = f"({self.as_source} + {self._spell(other)})"
        return self._recorder.run(text, operator.add, self, other)

    def __iter__(self) -> Any:
        iterator = self._recorder.run(f"iter({self.as_source})", iter, self)
        self._recorder.statements[-1].name = "batches"
        return iterator

    def __next__(self) -> Any:
        if self._recorder.is_on:
            self._recorder.add(f"next({self.as_source}, None)")
        with self._recorder.paused():
            return next(self.as_value)

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(real(instance), self.as_value)

    def __len__(self) -> int:
        with self._recorder.paused():
            return len(self.as_value)

    def __bool__(self) -> bool:
        return True

    def __int__(self) -> int:
        return int(self.as_value)


def folder_in(source: Source, path: Path, filled_by: str = "") -> Path:
    """Give the script a folder of its own in place of this one."""
    if str(path) not in source.folders:
        name = f"folder_{len(source.folders) + 1}" if source.folders else "folder"
        source.folders[str(path)] = name
        source.imports |= {"import tempfile", "from pathlib import Path"}
        lines = [f"{name} = Path(tempfile.mkdtemp())", filled_by.replace("\0", name)]
        source.definitions[name] = "\n".join(lines).strip()
    return path

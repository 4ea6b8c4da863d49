"""Spells values as Python source, and gathers the imports and definitions that this needs."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
import sys
import textwrap
from pathlib import Path
from typing import Any

from . import CannotExport

_LITERALS = (bool, int, float, bytes, range, type(None))


class Spelled:
    """A value that knows its own source. The names must not hide an attribute of a library's."""

    as_source: str
    as_value: Any


class Source:
    def __init__(self, own_modules: set[str]) -> None:
        """own_modules: those of the adapter and its helpers, whose code is copied."""
        self.own_modules = own_modules
        self.imports: set[str] = set()
        self.definitions: dict[str, str] = {}
        self.folders: dict[str, str] = {}  # A path in this run, and the script's name for it.

    def spell(self, value: Any) -> str:
        if isinstance(value, Spelled):
            return value.as_source
        if type(value) in _LITERALS:
            return repr(value)
        if isinstance(value, (str, Path)):
            return self._text(value)
        if type(value) in (list, tuple):
            items = ", ".join(map(self.spell, value))
            if type(value) is list:
                return f"[{items}]"
            return f"({items},)" if len(value) == 1 else f"({items})"
        if type(value) is dict:
            pairs = (f"{self.spell(key)}: {self.spell(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        if isinstance(value, functools.partial):
            self.imports.add("from functools import partial")
            return f"partial({self.arguments((value.func, *value.args), value.keywords)})"
        return self.name_of(value)

    def arguments(self, values: tuple[Any, ...], named: dict[str, Any]) -> str:
        pairs = (f"{name}={self.spell(value)}" for name, value in named.items())
        return ", ".join([*map(self.spell, values), *pairs])

    def _text(self, value: str | Path) -> str:
        for path, name in self.folders.items():
            if str(value) == path:
                return f"str({name})" if isinstance(value, str) else name
            if path in str(value):
                escaped = str(value).replace("{", "{{").replace("}", "}}")
                return f"f{escaped.replace(path, f'{{{name}}}')!r}"
        if isinstance(value, Path):
            raise CannotExport(f"the adapter uses the path {value}")
        return repr(value)

    def name_of(self, value: Any, name: str = "") -> str:
        """The name of a module, class or function, which the script then imports or defines."""
        if inspect.ismodule(value):
            name = name or value.__name__
            package, _, last = value.__name__.rpartition(".")
            if package and last == name:
                self.imports.add(f"from {package} import {name}")
            else:
                self.imports.add(_aliased(f"import {value.__name__}", value.__name__, name))
            return name
        own_name, module = getattr(value, "__name__", ""), getattr(value, "__module__", "")
        if not own_name or getattr(sys.modules.get(module), own_name, None) is None:
            raise CannotExport(f"the adapter hands its library {value!r:.60}, which has no name")
        if module in self.own_modules:
            self._copy(value)
        elif module.startswith("loadercheck"):
            raise CannotExport(f"the adapter's code needs the harness, for {own_name}")
        elif getattr(builtins, own_name, None) is not value:
            statement = f"from {_shortest_module(value)} import {own_name}"
            self.imports.add(_aliased(statement, own_name, name or own_name))
        return name or own_name

    def _copy(self, value: Any) -> None:
        if value.__name__ in self.definitions:
            return
        self.definitions[value.__name__] = ""  # It may name itself.
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(value))).body
        _strip(definition)
        names = [node for node in ast.walk(definition) if isinstance(node, ast.Name)]
        local = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
        local |= {node.arg for node in ast.walk(definition) if isinstance(node, ast.arg)}
        space = vars(sys.modules[value.__module__])
        for name in dict.fromkeys(node.id for node in names):
            if name in space and name not in local:
                self._define(name, space[name])
        del self.definitions[value.__name__]  # So that it comes after its base classes.
        self.definitions[value.__name__] = ast.unparse(definition)  # type: ignore[attr-defined,unused-ignore]

    def _define(self, name: str, value: Any) -> None:
        if isinstance(value, Spelled):
            value = value.as_value
        if inspect.ismodule(value) or callable(value):
            self.name_of(value, name)
        else:
            self.definitions[name] = f"{name} = {self.spell(value)}"


def _aliased(statement: str, own_name: str, name: str) -> str:
    return statement if name == own_name else f"{statement} as {name}"


def _shortest_module(value: Any) -> str:
    """`torch.utils.data` for what `torch.utils.data._utils.collate` defines."""
    parts = value.__module__.split(".")
    outer = (".".join(parts[:length]) for length in range(1, len(parts)))
    exporting = (name for name in outer if vars(sys.modules[name]).get(value.__name__) is value)
    return next(exporting, str(value.__module__))


def _strip(definition: ast.AST) -> None:
    """Annotations would need imports, and docstrings speak of the harness."""
    for node in ast.walk(definition):
        if isinstance(node, ast.arg):
            node.annotation = None
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]

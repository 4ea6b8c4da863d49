"""Reading TOML so that every mistake is named with its file and line."""

import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ..usage import UsageError, read_bounded, unknown

T = TypeVar("T")
_MOST_BYTES = 16 << 20
_KINDS = {str: "text in quotes", int: "a whole number", bool: "true or false", dict: "a table"}


@dataclass(frozen=True)
class Table:
    values: dict[str, Any]
    path: Path
    lines: list[str]
    start: int = 0  # Where this table begins; tomllib keeps no places.

    @classmethod
    def read(cls, path: Path) -> "Table":
        try:
            text = read_bounded(path, _MOST_BYTES).decode("utf-8-sig")
            return cls(tomllib.loads(text), path, text.split("\n"))
        except RecursionError:
            raise UsageError(f"{path} is nested too deeply: 3 levels are all it needs") from None
        except UnicodeDecodeError as error:
            raise UsageError(f"{path} is not UTF-8 text (at byte {error.start})") from None
        except ValueError as error:
            raise UsageError(f"{path} is not valid TOML: {error}") from None

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.start + 1}"

    def inner(self, key: str, name: str) -> "Table":
        """The table `[key.name]`."""
        if not isinstance(self.values[key][name], dict):
            self.fail(key, f"begin each {key} with [{key}.NAME]")
        header = re.compile(rf"\s*\[\s*{key}\.{re.escape(name)}\s*\]")
        starts = (number for number, line in enumerate(self.lines) if header.match(line))
        return Table(self.values[key][name], self.path, self.lines, next(starts, 0))

    def fail(self, key: str, problem: str) -> NoReturn:
        pattern = re.compile(rf"""\s*\[*\s*["']?{re.escape(key)}\b""")
        places = (n for n in range(self.start, len(self.lines)) if pattern.match(self.lines[n]))
        line = next(places, self.start) if key in self.values else self.start
        raise UsageError(f"{self.path}, line {line + 1}: {problem}")

    def allow(self, *keys: str) -> None:
        for key in self.values:
            if key not in keys:
                self.fail(key, unknown("key", key, keys))

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.values.get(key, default)
        if value is None:
            self.fail(key, f"this entry needs {key} = ...")
        if not isinstance(value, kind):
            self.fail(key, f"{key} must be {_KINDS[kind]}, not {value!r}")
        return value

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        value = self.get(key, str, default)
        if value not in choices:
            self.fail(key, unknown(key, value, choices))
        return value

    def choices(self, key: str, choices: Collection[str], required: bool = True) -> tuple[str, ...]:
        """One choice or a list of them."""
        if required and not self.texts(key):
            self.fail(key, f"this entry needs {key} = ...")
        for value in self.texts(key):
            if value not in choices:
                self.fail(key, unknown(key, value, choices))
        return self.texts(key)

    def texts(self, key: str) -> tuple[str, ...]:
        """One string or a list of them."""
        value = self.values.get(key, [])
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(one, str) for one in values):
            self.fail(key, f"{key} must be text in quotes, or a list of it, not {value!r}")
        return tuple(values)

    def entries(self, key: str) -> Iterator["Table"]:
        entries = self.values.get(key, [])
        if not isinstance(entries, list) or not all(isinstance(one, dict) for one in entries):
            self.fail(key, f"begin each entry with [[{key}]]")
        header = re.compile(rf"\s*\[\[\s*{key}\s*\]\]")
        starts = (number for number, line in enumerate(self.lines) if header.match(line))
        return (Table(values, self.path, self.lines, next(starts, 0)) for values in entries)

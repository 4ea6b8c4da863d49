"""Recorded statements as lines that a person would write."""

from __future__ import annotations

import builtins
import keyword
import re
import textwrap
from typing import Collection

from .recorder import Statement

_WIDTH = 100


def without_unused(statements: list[Statement], later: list[Statement]) -> list[Statement]:
    """Without the values that nothing needs."""
    kept: list[Statement] = []
    for statement in reversed(statements):
        if not statement.name or _uses(statement, kept + later):
            kept.insert(0, statement)
    return kept


def _uses(statement: Statement, others: list[Statement]) -> int:
    return sum(other.text.count(statement.reference) for other in others)


def lines_of(statements: list[Statement], taken: Collection[str]) -> list[str]:
    """taken: the script's global names."""
    statements, lines = _chained(statements), []
    names: dict[Statement, str] = {}
    for place, statement in enumerate(statements):
        text, later = statement.text, statements[place + 1 :]
        for earlier, name in names.items():
            text = text.replace(earlier.reference, name)
        if _uses(statement, later):
            in_use = {name for earlier, name in names.items() if _uses(earlier, later)}
            names[statement] = _free_name(statement.name, {*taken, *in_use})
            text = f"{names[statement]} = {text}"
        lines += wrapped(f"    {text}")
    return lines


def _chained(statements: list[Statement]) -> list[Statement]:
    """A value that only the next statement uses goes into it, if the line stays short."""
    chained = list(statements)
    for statement in statements[:-1]:
        place = chained.index(statement)
        following = chained[place + 1]
        once = _uses(statement, [following]) == _uses(statement, chained) == 1
        text = following.text.replace(statement.reference, statement.text)
        if once and len(text) < _WIDTH - 20:
            following.text = text
            del chained[place]
    return chained


def _free_name(class_name: str, taken: Collection[str]) -> str:
    """`StatefulDataLoader` gives `loader`."""
    word = str([class_name, *re.findall("[A-Z][a-z]+", class_name)][-1]).lower()
    if hasattr(builtins, word) or keyword.iskeyword(word):
        word = "state" if word in ("dict", "tuple") else f"{word}s"
    numbered = (f"{word}_{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (word, *numbered) if name not in taken)


def wrapped(line: str) -> list[str]:
    """Broken after commas, which are always inside brackets."""
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    joined = re.sub("(?<!,) ", "\1", line)
    parts = textwrap.wrap(
        joined, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return [part.replace("\1", " ") for part in parts]

"""Mistakes in a call, each told in one line."""

from __future__ import annotations

import difflib
from typing import Iterable


class UsageError(Exception):
    """A wrong call or a wrong input file. Ends the command with status 2."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    known = sorted(known)
    near = difflib.get_close_matches(name, known, n=1)
    if near:
        return f"unknown {what} {name!r}; did you mean {near[0]!r}?"
    choices = f"; use one of {', '.join(known)}" if 0 < len(known) <= 24 else ""
    return f"unknown {what} {name!r}{choices}"

"""Mistakes in a call, each told in one line."""

from __future__ import annotations

import difflib
from pathlib import Path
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


def read_bounded(path: Path, most: int) -> bytes:
    """A pipe or a device has no size to ask for, so the limit holds while reading too."""
    try:
        with path.open("rb") as file:
            data = (
                b""
                if (size := path.stat().st_size) > most
                else file.read(size + 1 if size else most + 1)
            )
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if max(size, len(data)) > most:
        raise UsageError(f"{path} is larger than the limit of {most >> 20} MiB")
    return data

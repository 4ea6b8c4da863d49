"""The files that a run can write."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from ..run.results import Results
from ..usage import UsageError
from . import junit, known_failures, markdown, page
from .changes import Changes


def require_writable(flag: str, path: Path) -> None:
    """Asked before the run, so that its results are not lost after it."""
    if flag == "--write-expectations" and path.exists():
        raise UsageError(f"{flag}: {path} exists and may hold your edits; name a new file")
    if path.is_dir():
        raise UsageError(f"{flag}: {path} is a folder")
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if not os.access(nearest, os.W_OK) or not (nearest == path or nearest.is_dir()):
        raise UsageError(f"{flag}: cannot write {path}")


def save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write(flag: str, path: Path, results: Results, changes: Changes | None = None) -> None:
    renderers: dict[str, Callable[[], str]] = {
        "--json": lambda: json.dumps(results) + "\n",
        "--write-expectations": lambda: known_failures.render(results),
        "--junit": lambda: junit.render(results),
        "--html": lambda: page.render(results, changes),
        "--markdown": lambda: markdown.render(results, changes),
    }
    save(path, renderers[flag]())

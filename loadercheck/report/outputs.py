"""The files that a run can write."""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from ..plan import options
from ..run.results import Results
from ..usage import UsageError
from . import junit, known_failures, markdown, page
from .changes import Changes

Files = list[tuple[str, Path]]  # Each with its flag.


def asked_for(arguments: object, flags: Iterable[str]) -> Files:
    """The files that a run's flags name, none of which it reads."""
    files = [(f, Path(name).absolute()) for f in flags for name in options.given(arguments, f)]
    require_free(files, map(Path, options.given(arguments, "--expectations")))
    return files


def require_free(files: Files, inputs: Iterable[Path]) -> None:
    """Asked before the run, so that its results are not lost after it."""
    taken = {_identity(path): "read by this command" for path in inputs}
    for flag, path in files:
        require_writable(flag, path.absolute())
        if _identity(path) in taken:
            raise UsageError(f"{flag}: {path} is also {taken[_identity(path)]}; name another file")
        if path.is_file() or not path.exists():  # /dev/stdout can take several.
            taken[_identity(path)] = f"written by {flag}"


def _identity(path: Path) -> object:
    """The same for every link to one file."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def require_writable(flag: str, path: Path) -> None:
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


def write_all(files: Files, results: Results, changes: Changes | None = None) -> None:
    for flag, path in files:
        try:
            write(flag, path, results, changes)
        except OSError as error:
            raise UsageError(f"{flag}: cannot write {path}: {error.strerror}") from None

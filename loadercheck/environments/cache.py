"""The cache folder, and entries in it that are either complete or absent."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

SECTIONS = ("environments", "pythons", "baselines", "bytecode", "downloads")
READY = "loadercheck-ready"


class BuildError(Exception):
    """An environment could not be made. The first line says why."""


def folder() -> Path:
    if chosen := os.getenv("LOADERCHECK_CACHE"):
        return Path(chosen).absolute()
    return Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "loadercheck"


def entry(section: str, name: str, recipe: object) -> Path:
    digest = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()
    return folder() / section / f"{name}-{digest[:10]}"


def lock(path: Path) -> FileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{path}.lock")


def ensure(path: Path, build: Callable[[Path], object], must_hold: str = "") -> Path:
    """Build `path` unless it is ready. What an interrupted build left has no marker, and goes."""
    try:
        with lock(path):
            if not ((path / READY).exists() and (path / must_hold).exists()):
                shutil.rmtree(path, ignore_errors=True)
                path.mkdir()
                try:
                    build(path)
                except BaseException:
                    shutil.rmtree(path, ignore_errors=True)
                    raise
                (path / READY).touch()
    except OSError as error:
        raise BuildError(f"cannot build {path}: {error}") from None
    return path

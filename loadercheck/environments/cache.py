"""The cache folder, and entries in it that are either complete or absent."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

BUILT, SHARED = ("environments", "pythons"), ("baselines", "bytecode", "downloads")
READY = "loadercheck-ready"
# The shared folders are named with this, for the cache may be a folder that holds a user's own.
PREFIX = "loadercheck-"


class BuildError(Exception):
    """An environment could not be made. The first line says why."""


def folder() -> Path:
    if chosen := os.getenv("LOADERCHECK_CACHE"):
        return Path(chosen).absolute()
    return Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "loadercheck"


def section(name: str) -> Path:
    return folder() / (PREFIX * (name in SHARED) + name)


def entry(in_section: str, name: str, recipe: object) -> Path:
    digest = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()
    return section(in_section) / f"{name}-{digest[:10]}"


def entries() -> dict[str, Path]:
    """Only what loadercheck wrote. A built entry is known by its digest and its lock."""
    built = [path for name in BUILT for path in sorted(section(name).glob("*-" + "[0-9a-f]" * 10))]
    ours = {path.name: path for path in built if Path(f"{path}.lock").exists()}
    ours |= {name: section(name) for name in SHARED}
    return {name: path for name, path in ours.items() if path.is_dir()}


def has_room() -> bool:
    """Python keeps a bytecode file that a full disk cut short, and then fails to load it."""
    nearest = next(place for place in (folder(), *folder().parents) if os.path.exists(place))
    return shutil.disk_usage(nearest).free > 256 << 20


def remedy(diagnosis: str) -> str:
    """For a cell that did not start, and may have met a damaged entry."""
    if re.search("marshal data|EOF read where|bad marshal", diagnosis):
        names = ["bytecode"]
    else:
        names = re.findall(re.escape(f"{folder()}/environments/") + r"([^/\s]+)/", diagnosis)[:1]
    return "".join(f"If the cache is damaged: loadercheck cache --remove {name}" for name in names)


def lock(path: Path) -> FileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{path}.lock")


def ensure(path: Path, build: Callable[[Path], object], must_hold: str = "") -> Path:
    """Build `path` unless it is ready. What an interrupted build left has no marker, and goes."""

    def is_ready() -> bool:
        return (path / READY).exists() and (path / must_hold).exists()

    try:
        if is_ready():  # Before the lock, which a read-only cache cannot give.
            return path
        with lock(path):
            if not is_ready():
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

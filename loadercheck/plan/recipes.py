"""Which environment a backend needs at given pins."""

import functools
import platform
import sys
import tomllib
from dataclasses import replace
from datetime import date
from pathlib import Path

from packaging.version import Version

from ..environments.build import Recipe, name_of
from .backends import FOLDER, BackendInfo, Setup
from .expectations import satisfied
from .options import Pins, spell

DEFAULT = "default"
# Old wheels of MXNet and torch ask for an executable stack, which glibc 2.41 refuses unless told.
_FOR_OLD_RELEASES = {"GLIBC_TUNABLES": "glibc.rtld.execstack=2"}


def lock_file(backend: BackendInfo) -> Path:
    return FOLDER / backend.environment / "lock.toml"


def lock_key(pins: Pins) -> str:
    return " ".join(spell(pins)) or DEFAULT


@functools.cache
def _locks(path: Path) -> dict[str, list[str]]:
    return tomllib.loads(path.read_text()) if path.exists() else {}


def packages_of(backend: BackendInfo) -> set[str]:
    """What a pin can move in the backend's environment."""
    listed = [package for setup in backend.setups for package in setup.packages]
    locked = [package for lock in _locks(lock_file(backend)).values() for package in lock]
    return {"python", *map(name_of, listed + locked)}


def locked_versions(backend: BackendInfo) -> dict[str, str]:
    locked = _locks(lock_file(backend)).get(DEFAULT, [])
    versions = {name_of(package): package.partition("==")[2] for package in locked}
    return versions | {"python": backend.setups[0].python}


def is_older_than_locked(backend: BackendInfo, pins: Pins) -> bool:
    pinned, locked = dict(pins).get(backend.package), locked_versions(backend).get(backend.package)
    return pinned is not None and locked is not None and Version(pinned) < Version(locked)


def pythons_of(backend: BackendInfo) -> list[str]:
    return sorted({setup.python or _this_python() for setup in backend.setups})


def _this_python() -> str:
    return ".".join(platform.python_version_tuple()[:2])


def setup_for(backend: BackendInfo, pins: Pins) -> Setup:
    special = (one for one in backend.setups if one.when and satisfied(one.when, dict(pins)))
    return next(special, backend.setups[0])


def in_own_interpreter(needs: tuple[str, ...], pins: Pins, python: str = "") -> Recipe:
    return Recipe("for your interpreter", needs=needs, pinned_needs=spell(pins), interpreter=python)


def for_backend(backend: BackendInfo, needs: tuple[str, ...], pins: Pins, newest: bool) -> Recipe:
    needed = set(map(name_of, needs))
    recipe = _base(backend, tuple(pin for pin in pins if pin[0] not in needed), newest)
    pinned_needs = spell(tuple(pin for pin in pins if pin[0] in needed))
    return replace(recipe, needs=needs, pinned_needs=pinned_needs)


def _base(backend: BackendInfo, pins: Pins, newest: bool) -> Recipe:
    setup = setup_for(backend, pins)
    if not setup.python and not pins:
        # The old releases that twins and proofs pin have no wheels for a later Python.
        return Recipe(backend.name, spare_python="3.11" if sys.version_info >= (3, 14) else "")
    moved = dict(pins)
    python = moved.pop("python", setup.python or _this_python())
    if backend.package in moved:
        moved |= dict.fromkeys(setup.follows, moved[backend.package])
    packages = {name_of(package): package for package in setup.packages}
    overrides = {name_of(package): package for package in setup.overrides}
    overrides |= {name: f"{name}=={version}" for name, version in moved.items()}
    packages |= {name: overrides[name] for name in moved}
    locks = _locks(lock_file(backend))
    locked = locks.get(lock_key(pins), locks.get(DEFAULT, []))
    newest = newest and bool(backend.package) and backend.package not in moved
    if newest:
        freed = {backend.package, *setup.follows}
        packages |= {name: name for name in freed}
        locked = [package for package in locked if name_of(package) not in freed]
    label = [backend.environment, *(f"{name}-{version}" for name, version in pins)]
    variables = _FOR_OLD_RELEASES | setup.variables if setup.when else setup.variables
    return Recipe(
        name="-".join(label + ["newest"] * newest),
        python=python,
        packages=tuple(packages.values()),
        overrides=tuple(overrides.values()),
        locked=tuple(locked),
        variables=tuple(variables.items()),
        resolved_on=date.today().isoformat() if newest else "",
    )

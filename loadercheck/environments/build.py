"""From a recipe to an interpreter with its packages."""

import functools
import platform
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from . import cache, index, pythons
from .cache import BuildError

LOCK = "requirements.txt"


@dataclass(frozen=True)
class Recipe:
    name: str
    python: str | None = None  # None is the interpreter that runs loadercheck, as it is.
    packages: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()  # These hold whatever other packages declare.
    locked: tuple[str, ...] = ()  # Every other package's version, where it still fits.
    variables: tuple[tuple[str, str], ...] = ()
    # A reproducer's needs lie in a folder of their own, so that all share one large environment.
    needs: tuple[str, ...] = ()  # Added if they are missing.
    pinned_needs: tuple[str, ...] = ()  # Added in front of what is there.
    resolved_on: str = ""  # The date, for a recipe that asks for the newest release.
    interpreter: str = ""  # A user's, in place of the one that runs loadercheck.
    spare_python: str = ""  # Used if a need has no wheel for the one that runs loadercheck.


@dataclass(frozen=True)
class Environment:
    python: str
    path: tuple[str, ...]


def name_of(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def get(recipe: Recipe) -> Environment:
    outcome = _attempt(recipe)
    if isinstance(outcome, str):
        raise BuildError(outcome)
    return outcome


@functools.cache
def _attempt(recipe: Recipe) -> Environment | str:
    """A failure is remembered for this process alone, so the next run tries again."""
    try:
        python, folders = sys.executable, sys.path
        if recipe.interpreter:
            python, folders = recipe.interpreter, pythons.search_path(recipe.interpreter)
        elif recipe.python is not None:
            root = _base(recipe)
            python = str(root / "bin" / "python")
            folders = [str(folder) for folder in root.glob("lib/*/site-packages")]
        extras = {name_of(pin): pin for pin in recipe.pinned_needs}
        missing = [
            need
            for need in recipe.needs
            if name_of(need) not in extras
            and not any(metadata.distributions(name=name_of(need), path=folders))
        ]
        path = [_extra(recipe, python, pin, exact=True) for pin in extras.values()]
        path += [_extra(recipe, python, need, exact=False) for need in missing]
        return Environment(python, tuple(path))
    except BuildError as error:
        if recipe.spare_python:
            spare = replace(recipe, python=recipe.spare_python, packages=("numpy",))
            return _attempt(replace(spare, name="numpy", spare_python=""))
        return f"cannot build the environment {recipe.name}: {error}"


def resolve(recipe: Recipe, python: str, folder: Path, *options: str) -> Path:
    """Write every package's version into the folder's lock file."""
    pinned = {name_of(one) for one in (*recipe.packages, *recipe.overrides) if "==" in one}
    locked = [one for one in recipe.locked if name_of(one) not in pinned]
    wanted, overrides, lock = folder / "wanted.txt", folder / "overrides.txt", folder / LOCK
    for path, lines in ((wanted, recipe.packages), (overrides, recipe.overrides), (lock, locked)):
        path.write_text("\n".join(lines))
    command = ("pip", "compile", "--python", python, "--no-header", "--no-annotate", *options)
    try:
        lock.write_text(index.uv(*command, wanted, "--overrides", overrides, "-c", lock))
    except BuildError:
        # A release with no lock of its own. uv keeps as much of an output file as still fits.
        index.uv(*command, wanted, "--overrides", overrides, "-o", lock)
    return lock


def _base(recipe: Recipe) -> Path:
    def install(root: Path, *options: str) -> None:
        python = str(root / "bin" / "python")
        lock = resolve(recipe, python, root, *options)
        index.uv("pip", "install", "--python", python, "--no-deps", "-r", lock, *options)

    def build(root: Path) -> None:
        assert recipe.python is not None
        index.uv("venv", "--no-project", "--python", pythons.find(recipe.python), root)
        if "torch" in map(name_of, recipe.packages) and not index.has_own_source():
            # The default build brings gigabytes of CUDA. A firewall may allow no other.
            with suppress(BuildError):
                install(root, "--torch-backend=cpu")
                return
        install(root)

    key = [recipe.python, recipe.packages, recipe.overrides, recipe.locked, recipe.resolved_on]
    return cache.ensure(cache.entry("environments", recipe.name, key), build, "bin/python")


def _extra(recipe: Recipe, python: str, need: str, exact: bool) -> str:
    def build(root: Path) -> None:
        # A need's version is only a wish: an old Python takes the newest that it can run.
        wanted = Recipe(need, packages=(need if exact else name_of(need),), locked=(need,))
        options = ["--no-deps", "--only-binary=:all:"] if recipe.spare_python else ["--no-deps"]
        lock = resolve(wanted, python, root, *options)
        index.uv("pip", "install", "--python", python, *options, "-r", lock, "--target", root)

    version = recipe.python or recipe.interpreter or platform.python_version()
    key = [need, exact, version, sysconfig.get_platform()]
    name = need.replace("==", "-") if exact else name_of(need)
    return str(cache.ensure(cache.entry("environments", name, key), build))

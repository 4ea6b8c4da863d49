"""The reproducers and their twins, as found in their folders."""

import importlib
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from loadercheck import reproducers
from loadercheck.loaders import faulty

from ..child.hooks import add_private_reproducers
from ..declare import DeclarationError, Reproducer, Twin
from ..usage import UsageError

CORPUS = Path(reproducers.__file__).resolve().parent
TWINS = Path(faulty.__file__).resolve().parent
DATASET_CHECKS = Path(__file__).resolve().parents[1] / "diagnose" / "checks"


@dataclass(frozen=True)
class Entry:
    """One reproducer's file. Its properties raise DeclarationError, saying what to fix."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def in_corpus(self) -> bool:
        return self.path.parent == CORPUS

    @property
    def judges_dataset(self) -> bool:
        return self.path.parent == DATASET_CHECKS

    @property
    def judges_ranks(self) -> bool:
        return self.judges_dataset and getattr(self.reproducer, "ranks", False)

    @property
    def module(self) -> str:
        package = "diagnose.checks" if self.judges_dataset else "reproducers"
        return f"loadercheck.{package}.{self.name}"

    @property
    def twin_module(self) -> str:
        return f"loadercheck.loaders.faulty.{self.name}"

    @cached_property
    def reproducer(self) -> Reproducer:
        found = getattr(_import(self.module, self.path), self.name, None)
        if not isinstance(found, Reproducer):
            raise DeclarationError(
                f"{self.path}: add a function {self.name}, decorated with "
                '@reproducer(timeout=SECONDS, memory="200 MiB")'
            )
        return found

    @cached_property
    def twin(self) -> Twin:
        folder = TWINS if self.in_corpus else self.path.parent / "faulty"
        path = folder / self.path.name
        wanted = "a class Twin with the fault put back, decorated with @twin(verdict=, signature=)"
        if not path.exists():
            raise DeclarationError(f"{self.name} has no faulty twin: add {path} with {wanted}")
        adapter = getattr(_import(self.twin_module, path), "Twin", None)
        found = vars(adapter).get("fault") if isinstance(adapter, type) else None
        if not isinstance(found, Twin):
            raise DeclarationError(f"{path}: add {wanted}")
        return found


def _import(module: str, path: Path) -> Any:
    try:
        return importlib.import_module(module)
    except SyntaxError as error:
        place = f"{error.filename or path}, line {error.lineno or 1}"
        raise DeclarationError(f"{place}: SyntaxError: {error.msg}") from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename).resolve() == path]
        name = "" if isinstance(error, DeclarationError) else f"{type(error).__name__}: "
        raise DeclarationError(f"{path}, line {lines[-1] if lines else 1}: {name}{error}") from None


def is_reproducer(path: Path) -> bool:
    helper = path.name.startswith(("_", ".", "test_", "conftest."))
    return path.suffix == ".py" and not helper


def find(private_folders: Sequence[Path] = ()) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for folder in (CORPUS, DATASET_CHECKS, *private_folders):
        for path in sorted(filter(is_reproducer, folder.iterdir())):
            if path.stem in entries:
                raise UsageError(f"{path} has the name of {entries[path.stem].path}: rename it")
            entries[path.stem] = Entry(path)
    add_private_reproducers([str(folder) for folder in private_folders])
    return entries

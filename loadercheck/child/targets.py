"""Turns MODULE:CALLABLE into a backend."""

from __future__ import annotations

import inspect
import os
import re
from typing import Any, Iterable

from ..backend import Backend, DataLoaderBackend
from ..runtime import cell, imports
from ..verdicts import SetupError, Unsupported

_NOT_IN_DATALOADER = {"seed", "rank", "world_size", "shards"}


def set_start_method() -> None:
    """Before the library is imported, which may ask for it."""
    import multiprocessing

    settings = cell.settings()
    is_a_method = settings["start_method"] in multiprocessing.get_all_start_methods()
    if is_a_method and settings["sets_start_method"]:
        multiprocessing.set_start_method(settings["start_method"], force=True)


def this_cells_backend() -> Backend:
    set_start_method()
    settings = cell.settings()
    adapter = imports.resolve(settings["adapter"])
    if not (inspect.isclass(adapter) and issubclass(adapter, Backend)):
        _require_loader_signature(adapter)
        adapter = type("Adapter", (PlainCallable,), {"loader_class": staticmethod(adapter)})
    backend: Backend = adapter(settings["workers"], settings["start_method"], settings["seed"])
    return backend


def _require_loader_signature(factory: Any) -> None:
    try:
        inspect.signature(factory).bind_partial(None, batch_size=1)
    except TypeError as error:
        raise SetupError(f"it cannot be called with a dataset and batch_size: {error}") from None
    except ValueError:  # Native code may have no signature.
        pass


class PlainCallable(DataLoaderBackend):
    """A user's loader, of which we know only the signature."""

    def make_loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        extras = sorted(_NOT_IN_DATALOADER & set(options))
        named = inspect.signature(type(self).loader_class).parameters if extras else ()
        # **kwargs may swallow an argument or hand it to a loader that has never heard of it.
        unnamed = [name for name in extras if name not in named]
        if unnamed and self._swallows_anything(dataset):
            raise Unsupported(
                f"the loader does not name {', '.join(unnamed)} in its signature", lacks=unnamed
            )
        try:
            return super().make_loader(dataset, **options)
        except TypeError as error:
            if name := re.search(r"unexpected keyword argument '(\w+)'", str(error)):
                raise Unsupported(str(error), lacks=name[1]) from None
            raise

    def _swallows_anything(self, dataset: Any) -> bool:
        try:
            type(self).loader_class(dataset, batch_size=1, no_such_argument=None)
        except TypeError:
            return False
        return True

    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        # A signature does not say whether iterables are welcome, so ask without workers.
        try:
            next(iter(type(self)(0, self.start_method).make_loader(samples, batch_size=1)))
        except (TypeError, AttributeError, ValueError, NotImplementedError) as error:
            raise Unsupported(
                f"the loader takes no plain iterable: {error}", lacks="stream"
            ) from None
        return self.make_loader(samples, **options)


def versions(packages: Iterable[str], adapter: str) -> dict[str, str]:
    """The versions that this interpreter really has."""
    import platform
    import sys

    found = {"python": platform.python_version()}
    owner = adapter.split(":")[0].split(".")[0]
    wanted = {_canonical(name): name for name in [*packages, owner] if name != "loadercheck"}
    # Folder names hold what we need, and importlib.metadata takes 50 ms to import and ask.
    for folder in filter(os.path.isdir, sys.path):
        for entry in os.listdir(folder):
            if entry.endswith(".dist-info"):
                name, _, version = entry[: -len(".dist-info")].partition("-")
                if _canonical(name) in wanted:
                    found.setdefault(wanted[_canonical(name)], version)
    return found


def _canonical(name: str) -> str:
    return name.lower().replace("-", "_").replace(".", "_")

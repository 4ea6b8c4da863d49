"""What `--dataset` names, as one job for each split."""

from __future__ import annotations

import atexit
import functools
import importlib
import inspect
import os
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

from loadercheck.runtime import cell, imports
from loadercheck.verdicts import SetupError

from . import start_method

_MOST_SPLITS = 16
_chosen: list[Job] = []


@dataclass(frozen=True)
class Job:
    split: str  # As it follows the target's name: "", "[0]", "['val']" or ".train_dataloader()".
    dataset: Any
    loader: Any = None
    in_lightning: bool = False  # Its Trainer adds a DistributedSampler.
    refusal: str = ""  # Why this part of a tuple or dict cannot be checked.

    @property
    def indexed(self) -> bool:
        return is_indexed(self.dataset)

    @property
    def in_framework(self) -> bool:
        """A framework divides it among the ranks, and tells its sampler the epoch."""
        return self.in_lightning or unwrapped(self.loader) is not self.loader

    @property
    def summary(self) -> str:
        size = f"{len(self.dataset):,} samples" if self.indexed else "a stream"
        data = f"{type(self.dataset).__name__} ({size})"
        return data if self.loader is None else f"{type(self.loader).__name__} of {data}"


def inherits(thing: Any, name: str) -> bool:
    """By name, for the library may not be installed."""
    return any(kind.__name__ == name for kind in type(thing).__mro__)


def unwrapped(loader: Any) -> Any:
    """The loader inside the one that Accelerate or Fabric has prepared."""
    attributes = getattr(loader, "__dict__", {})
    return attributes.get("base_dataloader", attributes.get("_dataloader", loader))


def is_indexed(dataset: Any) -> bool:
    # torch's IterableDataset inherits a __getitem__ that only raises.
    sized = hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")
    return sized and not inherits(dataset, "IterableDataset")


def _is_data(thing: Any) -> bool:
    readable = is_indexed(thing) or hasattr(thing, "__iter__")
    return readable and not isinstance(thing, (str, bytes))


def _is_loader(thing: Any) -> bool:
    return hasattr(thing, "dataset") and hasattr(thing, "num_workers")


def _are_splits(thing: Any) -> bool:
    """A list or a dict can also be a dataset, whose samples may have a length of their own."""
    if not isinstance(thing, (tuple, list, Mapping)) or not 0 < len(thing) <= _MOST_SPLITS:
        return False
    if isinstance(thing, Mapping):
        return all(isinstance(key, str) for key in thing)
    named = all(_is_loader(one) or inherits(one, "Dataset") for one in thing)
    return named or (isinstance(thing, tuple) and any(map(_is_data, thing)))


def _jobs_in(thing: Any, split: str = "", in_lightning: bool = False) -> Iterator[Job]:
    if hasattr(thing, "train_dataloader") and hasattr(thing, "setup"):
        yield from _jobs_of_module(thing, split)
    elif _are_splits(thing):
        for key, part in thing.items() if isinstance(thing, Mapping) else enumerate(thing):
            yield from _jobs_in(part, f"{split}[{key!r}]", in_lightning)
    elif not _is_data(thing):
        yield Job(split, None, refusal=f"it returned {type(thing).__name__}, not a dataset")
    else:
        loader = thing if _is_loader(thing) else None
        dataset = thing if loader is None else loader.dataset
        empty = is_indexed(dataset) and len(dataset) == 0
        refusal = f"it returned an empty {type(dataset).__name__}, which would pass every check"
        yield Job(split, dataset, loader, in_lightning, refusal * empty)


def _jobs_of_module(module: Any, split: str) -> Iterator[Job]:
    """A LightningDataModule, taken through what `Trainer.fit` does with it."""
    if os.getenv("LOCAL_RANK", "0") == "0":
        module.prepare_data()
    if int(os.getenv("WORLD_SIZE", "1")) > 1:
        importlib.import_module("torch.distributed").barrier()
    module.setup("fit")
    for stage in ("train", "val", "test", "predict"):
        method, name = getattr(module, f"{stage}_dataloader", None), f"{split}.{stage}_dataloader()"
        if getattr(method, "__module__", "core.hooks").endswith("core.hooks"):
            continue  # Lightning's own only raises.
        if method is None or stage in ("test", "predict"):
            yield Job(name, None, refusal="only the loaders of `fit` are checked")
            continue
        for job in _jobs_in(method(), name, in_lightning=True):
            if os.getenv("PL_SEED_WORKERS") == "1" and job.loader is not None:
                job.loader.worker_init_fn = job.loader.worker_init_fn or _lightnings_seeding(module)
            yield job


def _lightnings_seeding(module: Any) -> Any:
    unified = any(kind.__module__.startswith("lightning.") for kind in type(module).__mro__)
    seed = importlib.import_module(f"lightning{'.' if unified else '_'}fabric.utilities.seed")
    return functools.partial(seed.pl_worker_init_function, rank=int(os.getenv("RANK", "0")))


def _called(factory: Any, target: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        inspect.signature(factory).bind(*arguments, **keywords)
    except TypeError as error:
        example = f"""--dataset '{target}("train", batch_size=8)'"""
        raise SetupError(f"{error}. Give its arguments as literals, as in {example}") from None
    except ValueError:  # Native code may have no signature.
        pass
    return factory(*arguments, **keywords)


def unpickled(path: str) -> Any:
    """What the function that was given to `check` builds."""
    return pickle.loads(Path(path).read_bytes())()


@functools.lru_cache(maxsize=None)
def jobs() -> list[Job]:
    """Built once in a process."""
    target, arguments, keywords = imports.call_in(cell.settings()["dataset"])
    try:
        thing = imports.find(target)
        if not cell.settings()["sets_start_method"]:
            start_method.set_as_in_script(target)
        if callable(thing) and (isinstance(thing, type) or not _is_data(thing)):
            if not hasattr(thing, "parameters"):  # A LightningModule.
                thing = _called(thing, target, arguments, keywords)
        elif arguments or keywords:
            raise SetupError("it is a ready object, which takes no arguments")
        elif not _is_data(thing) and not hasattr(thing, "train_dataloader"):
            kind = type(thing).__name__
            raise SetupError(f"it is of type {kind}, which is not callable and is no dataset")
        found = list(_jobs_in(thing))
    except SystemExit as leaving:
        raise SetupError(
            f"it called exit({leaving.code!r}). If a script parses its arguments as it is "
            'imported, move that under `if __name__ == "__main__":`'
        ) from None
    if all(job.refusal for job in found):
        raise SetupError(found[0].refusal if found else "it has no loader")
    return found


@atexit.register
def _let_go() -> None:
    """A script's globals are finalized at exit. What this module holds may never be."""
    jobs.cache_clear()
    _chosen.clear()


def choose(job: Job) -> None:
    _chosen[:] = [job]


def this_job() -> Job:
    """The one that a check is to judge."""
    return _chosen[0]

"""What a reproducer can ask of a backend. An adapter overrides the parts that its library has."""

from __future__ import annotations

import copy
import inspect
from typing import TYPE_CHECKING, Any, Callable, Iterable, Iterator, Sequence

from .runtime import evidence
from .runtime.budget import allow_for_live_workers
from .variants import LACKING, Variant, declared_by
from .verdicts import Unsupported

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np


class Backend:
    """One library, at one cell's worker count and start method.

    An adapter uses its library as the library's docs say, and fixes nothing. It keeps no
    reference to what it returns, which would hide faults of lifetime.
    """

    # Whether the reader that `records` returns moves a file's offset, which a fork shares.
    reader_seeks = False
    # Whether the library promises one order of a map-style dataset at every worker count.
    order_ignores_workers = False
    # Whether it shuffles only by a seed, which the adapter then gives it.
    always_seeded = False
    # Whether it learns its rank from its process, so that each rank needs one of its own.
    needs_real_ranks = False
    # Whether a sample's error ends the whole job, as in a trainer, so that no epoch follows it.
    stops_at_error = False
    # Whether `restore` also takes a loader that has been used, as when a job rolls back.
    restores_in_place = False
    # Whether a state that is saved after an epoch has ended restores to the next epoch.
    resumes_next_epoch = True
    # Whether cells may share the files and semaphores that its import opens, as none uses them.
    shares_imports = False
    # The functions with `@variant`, in a list or a module. A subclass does not inherit them.
    variants: Any = ()
    _chosen: tuple[Variant, ...] = ()
    _applied: set[str]

    def __init__(self, workers: int, start_method: str, seed: int = 0) -> None:
        self.workers = workers
        self.start_method = start_method
        self.seed = seed

    def loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        """Batches of a map-style dataset; each `iter()` is an epoch.

        Options have DataLoader's names, and `seed`, `rank`, `world_size` and `shards`.
        """
        return self._build(self.vary("make_loader", self.make_loader), dataset, options)

    def stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        """Batches of an iterable that knows nothing of workers; options as for `loader`."""
        return self._build(self.make_stream, samples, options)

    def divided_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        """`stream`, divided among the workers as the library's docs tell its users to."""
        return self.stream(samples, **options)

    def mix(self, sources: Sequence[Any], **options: Any) -> Iterable[Any]:
        """Batches of several map-style datasets, interleaved until the last has run out.

        Options as for `loader`, with `weights`, and `repeat` to start a source again when it ends.
        """
        require_arguments(self.make_mix, options)
        self._allow_for_earlier_loaders()
        return self.make_mix(sources, **options)

    def with_workers(self, workers: int) -> Backend:
        other = copy.copy(self)
        other.workers = workers
        return other

    def with_variants(self, names: Sequence[str]) -> Backend:
        varied, declared = copy.copy(self), declared_by(type(self))
        chosen = [declared[name] for name in names]
        varied._chosen = tuple(part for whole in chosen for part in (*whole.includes, whole))
        varied._applied = set()
        return varied

    @property
    def is_varied(self) -> bool:
        return bool(self._chosen)

    @property
    def reorders(self) -> bool:
        return any(variant.reorders for variant in self._chosen)

    def vary(self, stage: str, value: Any, **context: Any) -> Any:
        """`value`, after the scenario's variants of this stage. They may ask for `context`."""
        for variant in self._chosen:
            if variant.stage == stage:
                value = variant.apply(value, {"backend": self, **context})
                self._applied.add(variant.name)
        return value

    def require_variants_applied(self) -> None:
        """A pass must not be credited to a variant whose stage this pipeline does not have."""
        for variant in self._chosen:
            if variant.name not in self._applied:
                raise Unsupported(f"this pipeline has no stage {variant.stage}", lacks=LACKING)

    def _build(
        self, make: Callable[..., Iterable[Any]], data: Any, options: dict[str, Any]
    ) -> Iterable[Any]:
        data = self.vary("dataset", data, options=options)
        options = self.vary("options", options, dataset=data)
        require_arguments(make, options)
        if options.get("world_size", 1) > 1:
            evidence.saw(evidence.RANKS)
        self._allow_for_earlier_loaders()
        loader: Iterable[Any] = self.vary("loader", make(data, **options), options=options)
        return loader

    def unpatched(self) -> Backend:
        """This backend without its workarounds, for the reproducer of the fault behind one."""
        return self

    def _allow_for_earlier_loaders(self) -> None:
        """Their workers may still be ending when those of the next one start."""
        if self.workers:
            allow_for_live_workers()

    # An override names the options that its library has. The others are unsupported.
    def make_loader(self, *args: Any, **options: Any) -> Iterable[Any]:
        raise Unsupported("the backend has no loader for map-style datasets", lacks="loader")

    def make_stream(self, *args: Any, **options: Any) -> Iterable[Any]:
        raise Unsupported("the backend has no loader for iterable datasets", lacks="stream")

    def make_mix(self, *args: Any, **options: Any) -> Iterable[Any]:
        raise Unsupported("the backend does not mix sources", lacks="mix")

    def start_epoch(self, loader: Any, epoch: int) -> None:
        """Do what the library asks of its users before each epoch, such as `set_epoch`."""
        if hasattr(loader, "set_epoch"):
            loader.set_epoch(epoch)

    def save(self, loader: Any, batches: Iterator[Any]) -> Any:
        """The position of `batches`, the loader's newest iterator."""
        if not hasattr(loader, "state_dict"):
            raise Unsupported("the loader has no state_dict()", lacks="state")
        return loader.state_dict()

    def restore(self, loader: Any, state: Any) -> Iterator[Any]:
        """An iterator of a new loader that goes on from a saved position."""
        loader.load_state_dict(state)
        batches: Iterator[Any] = iter(loader)
        return batches

    def skip(self, loader: Any, batches: int) -> Iterator[Any]:
        """An iterator of a new loader's next epoch, without its first batches."""
        raise Unsupported("the backend cannot skip batches", lacks="skip")

    def records(
        self, path: Path, transform: Callable[[Any, float], Any], before_read: Callable[[], None]
    ) -> Any:
        """A dataset of `transform(pixels, label)` over a RecordIO file of images.

        It calls `before_read` at the last moment before each read: after the seek, if any.
        """
        from .runtime.records import SeekingRecords

        return SeekingRecords(path, transform, before_read)

    def frozen_in_degrees(self, graphs: Sequence[Any]) -> np.ndarray[Any, Any]:
        """Build `fixtures.graphs.Edges` into graphs, batch them, freeze the batch for sampling.

        Returns each node's in-degree in the frozen batch.
        """
        raise Unsupported("the backend has no graphs", lacks="graphs")

    def table(self, strings: list[str]) -> Any:
        """Many small strings, such as file names, in the library's own container if it has one."""
        import numpy as np

        return np.array(strings)  # One object, so reading it writes to no reference counts.


class DataLoaderBackend(Backend):
    """A backend whose `loader_class` is called like `torch.utils.data.DataLoader`."""

    loader_class: Callable[..., Iterable[Any]]

    def make_loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        # Looked up on the class, so that a plain function is not bound like a method.
        factory = type(self).loader_class
        if self.workers or accepts(factory, "num_workers"):
            options["num_workers"] = self.workers
        if self.workers and self.start_method != "fork":
            options["multiprocessing_context"] = self.start_method
        require_arguments(factory, options)
        return factory(dataset, **options)


def accepts(function: Callable[..., Any], *names: str) -> bool:
    try:
        inspect.signature(function).bind_partial(**dict.fromkeys(names))
    except TypeError:
        return False
    except ValueError:  # Native code may have no signature; the call itself will tell.
        pass
    return True


def require_arguments(function: Callable[..., Any], names: Iterable[str]) -> None:
    names = list(names)
    if accepts(function, *names):  # To read a signature for each costs more than a small loader.
        return
    missing = [name for name in names if not accepts(function, name)]
    if missing:
        raise Unsupported(f"the loader takes no {', '.join(missing)}", lacks=missing)

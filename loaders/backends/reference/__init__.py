"""Our own loader, record reader and graphs."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Sequence

from loadercheck import DataLoaderBackend
from loadercheck.backend import accepts
from loadercheck.fixtures.datasets import Array
from loadercheck.loaders.reference import Graph, Loader, Mix, RecordIODataset, batch_graphs
from loadercheck.runtime.records import decode


class Adapter(DataLoaderBackend):
    """A twin subclasses this, and replaces the part that carries its fault."""

    restores_in_place = True
    order_ignores_workers = True
    loader_class = Loader
    mix_class = Mix
    reader_class = RecordIODataset
    graph_class = Graph

    def make_loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        # Where the loader cannot know, it has to be told. Data that it is not asked to divide is
        # the rank's own, and ranks that it cannot even out make no collective calls here.
        told = {"world_size": 1, "uneven": "allow"}
        usable = {name: told[name] for name in told if accepts(type(self).loader_class, name)}
        return super().make_loader(dataset, **{**usable, **options})

    def make_stream(self, samples: Iterable[Any], **options: Any) -> Iterable[Any]:
        return self.make_loader(samples, **options)

    def make_mix(
        self,
        sources: Sequence[Any],
        weights: Sequence[float] | None = None,
        repeat: bool = False,
        **options: Any,
    ) -> Iterable[Any]:
        mix = self.mix_class(sources, weights, repeat=repeat, seed=options.get("seed", 0))
        return self.make_loader(mix, **options)

    def skip(self, loader: Any, batches: int) -> Iterator[Any]:
        return self.restore(loader, {**loader.state_dict(), "batch": batches})

    def start_epoch(self, loader: Any, epoch: int) -> None:
        """The loader counts its own epochs, and leaves a sampler's to the sampler's owner."""
        for part in (loader, loader.sampler, loader.batch_sampler):
            super().start_epoch(part, epoch)

    def records(
        self, path: Path, transform: Callable[[Any, float], Any], before_read: Callable[[], None]
    ) -> Any:
        # The index of the reproducers' file leaves out every other record on purpose.
        return Images(self.reader_class(path, subset=True), transform, before_read)

    def frozen_in_degrees(self, graphs: Sequence[Any]) -> Array:
        frozen = batch_graphs(self.graph_class(*edges) for edges in graphs).freeze()
        degrees: Array = frozen.in_degrees()
        return degrees


class Images:
    def __init__(
        self, reader: Any, transform: Callable[[Any, float], Any], before_read: Callable[[], None]
    ) -> None:
        self.reader, self.transform = reader, transform
        self.before_read = before_read

    def __len__(self) -> int:
        return len(self.reader)

    def __getitem__(self, index: int) -> Any:
        self.before_read()  # The reader has no seek for this to come after.
        return self.transform(*decode(self.reader[index]))

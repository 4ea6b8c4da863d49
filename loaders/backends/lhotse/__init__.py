"""Lhotse's `DynamicCutSampler` over a lazy manifest, as the sampler of torch's loader."""

from __future__ import annotations

from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Sequence

from lhotse import CutSet, MonoCut
from lhotse.dataset import DynamicCutSampler
from torch.utils.data.dataloader import DataLoader, default_collate

from loadercheck import Backend
from loadercheck.fixtures.stored import Lookup, stored

from .._iterable import require_iterable_options
from .._launched import require_launched_as
from . import variants


def _write(folder: Path, shards: list[range]) -> None:
    # The lengths differ, so that a bucketing sampler has something to sort by.
    cuts = (MonoCut(str(index), 0, duration=1 + index % 3, channel=0) for index in shards[0])
    CutSet.from_cuts(cuts).to_file(folder / "cuts.jsonl")


def _cuts(dataset: Any) -> Any:
    return CutSet.from_jsonl_lazy(stored(_write, len(dataset)) / "cuts.jsonl")


def _of_source(number: int, cut_id: str) -> str:
    return f"{number}/{cut_id}"


class Batches:
    """A Lhotse dataset is given the cuts of a whole batch."""

    def __init__(self, sources: Sequence[Any], collate_fn: Callable[[Any], Any]) -> None:
        self.lookups, self.collate_fn = list(map(Lookup, sources)), collate_fn

    def __getitem__(self, cuts: Any) -> Any:
        if isinstance(cuts, tuple):  # From a sampler of pairs.
            cuts = cuts[0]
        # A cut that pads a rank's last batch has a suffix.
        ids = [cut.id.partition("_")[0].rpartition("/") for cut in cuts]
        return self.collate_fn([self.lookups[int(source or 0)](index) for source, _, index in ids])


class Loader(DataLoader):  # type: ignore[misc]
    """Notes that an epoch has ended, as a training loop does before it saves."""

    ended = False

    def __iter__(self) -> Iterator[Any]:
        self.ended = False
        return chain(super().__iter__(), iter(partial(setattr, self, "ended", True), None))


class Adapter(Backend):
    always_seeded = needs_real_ranks = True
    restores_in_place = True
    variants = variants

    def make_loader(
        self,
        dataset: Any,
        rank: int = 0,
        world_size: int = 1,
        collate_fn: Callable[[Any], Any] = default_collate,
        **options: Any,
    ) -> Iterable[Any]:
        require_launched_as(rank, world_size)
        cuts = self.vary("cuts", _cuts(dataset))
        return self._loader(Batches([dataset], collate_fn), cuts, **options)

    def make_mix(
        self,
        sources: Sequence[Any],
        batch_size: int = 1,
        weights: Sequence[float] | None = None,
        shuffle: bool = False,
        seed: int = 0,
    ) -> Iterable[Any]:
        each = [_cuts(one).modify_ids(partial(_of_source, n)) for n, one in enumerate(sources)]
        mixed = CutSet.mux(*each, weights=weights, seed=seed)
        return self._loader(Batches(sources, default_collate), mixed, batch_size, shuffle, seed)

    def start_epoch(self, loader: Any, epoch: int) -> None:
        loader.sampler.set_epoch(epoch)

    def save(self, loader: Any, batches: Iterator[Any]) -> Any:
        return loader.sampler.state_dict(), loader.sampler.epoch + loader.ended

    def restore(self, loader: Any, state: Any) -> Iterator[Any]:
        loader.sampler.load_state_dict(state[0])
        loader.sampler.set_epoch(state[1])
        batches: Iterator[Any] = iter(loader)
        return batches

    def _loader(
        self,
        batches: Batches,
        cuts: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int = 0,
        drop_last: bool = False,
        **options: Any,
    ) -> Iterable[Any]:
        require_iterable_options(options)
        settings = {
            "max_cuts": batch_size,
            "shuffle": shuffle,
            "drop_last": drop_last,
            "seed": seed,
        }
        sampler = DynamicCutSampler(cuts, **settings)
        sampler = self.vary("sampler", sampler, cuts=cuts, settings=settings)
        loader: Iterable[Any] = Loader(
            batches,
            batch_size=None,
            sampler=sampler,
            num_workers=self.workers,
            multiprocessing_context=self.start_method if self.workers else None,
            **options,
        )
        return loader

"""What bears on the state of a `StatefulDataLoader`: snapshots, samplers and stateful streams.

Left out: pinned memory, which needs a GPU.
"""

from __future__ import annotations

from itertools import islice
from typing import Any, Iterable, Iterator

import torch
from torch.utils.data import IterableDataset
from torchdata.stateful_dataloader.sampler import RandomSampler

from loadercheck import variant

from .._checkpoints import state_before_first_epoch  # noqa: F401
from ..torch.variants import batches_by_index, datapipe, out_of_order, subset_sampler  # noqa: F401


# With out_of_order it fails an assertion, or not, as the workers race: see docs/discoveries.md.
@variant("options", alone=True)
def rare_snapshots(options: dict[str, Any]) -> dict[str, Any]:
    return {**options, "snapshot_every_n_steps": 3}


class StreamWithState(IterableDataset):  # type: ignore[misc]
    """Its state is a count, which the loader saves for each worker."""

    def __init__(self, samples: Iterable[Any]) -> None:
        self.samples, self.count, self.restored = samples, 0, 0

    def __iter__(self) -> Iterator[Any]:
        self.count, self.restored = self.restored, 0
        return self._counted(islice(self.samples, self.count, None))

    def _counted(self, samples: Iterable[Any]) -> Iterator[Any]:
        for sample in samples:
            self.count += 1
            yield sample

    def state_dict(self) -> dict[str, int]:
        return {"count": self.count}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self.count = self.restored = state["count"]


@variant("stream", settings={"order": "stream"})
def stream_with_state(stream: Any) -> Any:
    return StreamWithState(stream)


class IteratorWithState:
    """Its state is nested, holds a tensor, and has keys that come and go."""

    def __init__(self, samples: Iterable[Any]) -> None:
        self.samples, self.count = iter(samples), 0

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        sample = next(self.samples)
        self.count += 1
        return sample

    def state_dict(self) -> dict[str, Any]:
        pairs = {"pairs": torch.tensor(self.count // 2)}
        return {"count": {**pairs, "odd": 1} if self.count % 2 else pairs}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        while self.count < 2 * state["count"]["pairs"] + state["count"].get("odd", 0):
            next(self)


class StreamOfIterators(IterableDataset):  # type: ignore[misc]
    def __init__(self, samples: Iterable[Any]) -> None:
        self.samples = samples

    def __iter__(self) -> Iterator[Any]:
        return IteratorWithState(self.samples)


@variant("stream", settings={"order": "stream"}, alone=True)
def iterator_with_state(stream: Any) -> Any:
    return StreamOfIterators(stream)


@variant("shuffle", model="twice", settings={"order": "shuffle", "ranks": 1}, alone=True)
def two_passes(order: dict[str, Any], dataset: Any, generator: Any) -> dict[str, Any]:
    return {"sampler": RandomSampler(dataset, num_samples=2 * len(dataset), generator=generator)}

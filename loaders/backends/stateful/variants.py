"""What bears on the state of a `StatefulDataLoader`: snapshots, samplers and stateful streams.

Left out: pinned memory, which needs a GPU.
"""

from __future__ import annotations

from itertools import islice
from typing import Any, Iterable, Iterator

from torch.utils.data import IterableDataset

from loadercheck import variant

from ..torch.variants import out_of_order, subset_sampler  # noqa: F401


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

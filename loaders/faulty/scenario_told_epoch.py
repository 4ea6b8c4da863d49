"""On several ranks the sampler gets a wrapper, which does not pass `set_epoch` on."""

from __future__ import annotations

from typing import Any, Iterable, Iterator

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter


class Wrapper:
    def __init__(self, sampler: Any) -> None:
        self.sampler = sampler

    def __len__(self) -> int:
        return len(self.sampler)

    def __iter__(self) -> Iterator[Any]:
        yield from self.sampler


@twin(verdict="wrong-data", signature="epoch 2 has .* that it leaves out")
class Twin(Adapter):
    def make_loader(self, dataset: Any, **options: Any) -> Iterable[Any]:
        if "sampler" in options and options.get("world_size", 1) > 1:
            options["sampler"] = Wrapper(options["sampler"])
        return super().make_loader(dataset, **options)
